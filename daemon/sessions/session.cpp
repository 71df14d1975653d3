#include "daemon/sessions/session.hpp"

#include <random>
#include <utility>

#include "daemon/loop/log.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/put_file.hpp"
#include "platform/supervision/supervision.hpp"
#include "policy/lists.hpp"
#include "policy/load/amendment.hpp"
#include "policy/load/outside_programs.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx {
namespace {

std::string new_identity() {
  static const std::string life = [] {
    std::random_device random;
    return hexadecimal(random(), 8) + hexadecimal(random(), 8);
  }();
  static std::uint64_t changes = 0;
  return life + "-" + std::to_string(++changes);
}

/// It lasts, so that a placeholder which a command has saved means the same after a restart.
std::string placeholder_key(const std::string& state) {
  constexpr std::size_t digits = 64;
  const std::string file = state + "/placeholder-key";
  std::string key = try_read_file(file).value_or("");
  if (key.size() == digits) return key;
  std::random_device random;
  for (key.clear(); key.size() < digits;) key += hexadecimal(random(), 8);
  try {
    put_file(file, key, true);
  } catch (const std::system_error&) {
    log_error("cannot store " + file + ", so placeholders change with the session");
  }
  return key;
}

std::string confine_line(const Policy& policy, Session::Work work = Session::Work::any) {
  // A server seldom searches, and should outlive a new denial.
  return order_line(
      order::Confine{{policy.files, policy.network, policy.undo_scope, policy.observe.value_or(Observe::all),
                      policy.protection, work != Session::Work::job, work == Session::Work::search}});
}

}  // namespace

bool Session::has_drifted() const {
  SecretFiles known = loaded().secret_files;
  return source().has_drifted(loaded()) || base_->search.add_to(known, loaded().policy);
}

Vault& Session::vault() const {
  if (!base_->vault) base_->vault.emplace(placeholder_key(loaded().policy.protection.state));
  return *base_->vault;
}

Session::Session(std::string name, bool implicit, PolicySource source, LoadedPolicy loaded, Backend& backend)
    : lineage_{std::move(name)},
      implicit_(implicit),
      options_(source.options()),
      base_(std::make_shared<Base>(Base{std::move(source), std::move(loaded)})),
      backend_(backend),
      sandbox_(backend.open_sandbox()) {}

Session::Session(std::string name, std::shared_ptr<Session> parent, SessionOptions options,
                 LoadedPolicy narrowing)
    : lineage_{std::move(name)},
      parent_(std::move(parent)),
      options_(std::move(options)),
      base_(parent_->base_),
      narrowing_(std::move(narrowing)),
      backend_(parent_->backend_),
      sandbox_(backend_.open_sandbox()) {
  append(lineage_, parent_->lineage_);
}

Policy Session::policy_with(const std::vector<Grant>& grants) const {
  if (parent_) return narrowed(parent_->policy_with(grants), narrowing_.policy);
  Policy policy = with_grants(loaded().policy, loaded().project.in_all_work_trees(grants), host_disk());
  const bool has_gate = backend_.abilities().judges_writes;
  std::vector<FileRule> rules = policy.files.list();
  // Without a gate a file can only be hidden, and git cannot work without its configuration.
  const std::size_t needless = std::erase_if(rules, [&](const FileRule& rule) {
    if (!rule.redacts()) return false;
    const std::string path = unescape_wildcards(rule.pattern);
    return policy.files.decide(path, Access::read).allowed ||
           (!has_gate && (path.ends_with(".git/config") || contains(policy.protection.git_configs, path) ||
                          (!loaded().secret_files.contains(path) && host_disk().exists(path))));
  });
  if (has_gate && needless == 0) return policy;
  if (!has_gate) append(rules, rules_without_gate(host_disk(), policy.protection, loaded().survey));
  policy.files = FileRules(std::move(rules));
  return policy;
}

bool Session::relink_narrowing() {
  const bool is_edited = options_.policy_file && stamp_of(*options_.policy_file) != narrowing_.stamp;
  if (!is_edited && !narrowing_.links.has_changed()) return false;
  narrowing_ =
      is_edited ? source().load_narrowing(options_, &narrowing_) : source().resolve_narrowing(narrowing_);
  return true;
}

void Session::rebuild(const std::vector<Grant>& grants) {
  Policy next = policy_with(grants);
  if (!identity_.empty() && takes_away(policy_, next)) ++narrowings_;
  policy_ = std::move(next);
  distrust(policy_);
  identity_ = new_identity();
  confine_order_ = confine_line(policy_);
}

/// What a command has put there stays when the policy is narrowed.
void Session::distrust(const Policy& policy) const {
  base_->outside = sbx::outside_environment(base_->outside, policy, host_disk());
}

void Session::note_once_grants(const std::vector<Grant>& once) const {
  distrust(with_grants(policy_, once, host_disk()));
}

Environment Session::outside_environment() const {
  return sbx::outside_environment(base_->outside, policy_, host_disk());
}

std::string Session::confine_order(const std::vector<Grant>& once, Work work) const {
  return once.empty() && work == Work::any ? confine_order_
                                           : confine_line(with_grants(policy_, once, host_disk()), work);
}

void Session::touch() {
  constexpr std::chrono::seconds pause{10};
  const Clock::time_point now = Clock::now();
  if (now - std::exchange(last_used_, now) >= pause) base_->next_search = now;
  if (parent_) parent_->touch();
}

}  // namespace sbx
