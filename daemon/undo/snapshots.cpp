#include "daemon/undo/snapshots.hpp"

#include <algorithm>
#include "daemon/loop/log.hpp"
#include "policy/path.hpp"
#include "policy/wildcard.hpp"

namespace sbx {

bool may_write_outside(const Policy& policy, const std::string& workspace) {
  return std::ranges::any_of(policy.files.list(), [&](const FileRule& rule) {
    // The built-in lists are of caches, devices and temporary directories, and have titles of their own.
    const bool is_chosen = rule.layer != Layer::profile || rule.origin.starts_with("profile ");
    return is_chosen && rule.effect == Effect::allow && rule.concerns(Access::write) &&
           rule.rank == Rank::ordinary && !is_within(unescape_wildcards(rule.pattern), workspace);
  });
}

void Snapshots::take(SessionSandbox& sandbox, const std::vector<std::string>& command,
                     Clock::time_point now) {
  constexpr std::chrono::minutes between{15};
  constexpr double seconds_at_most = 30;
  if (last_ && now - *last_ < between) return;
  last_ = now;
  try {
    taking_.emplace(loop_, children_, sandbox, command, Environment{}, "", seconds_at_most,
                    [this](const HelperProcess::Reply& reply) {
                      reply.failure.empty() ? log_info("took a snapshot")
                                            : log_error("no snapshot was taken: " + reply.failure);
                      loop_.post([this] { taking_.reset(); });
                    });
  } catch (const std::exception& error) {
    log_error(std::string("no snapshot was taken: ") + error.what());
  }
}

}  // namespace sbx
