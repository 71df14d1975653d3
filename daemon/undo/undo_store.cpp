#include "daemon/undo/undo_store.hpp"

#include <fcntl.h>
#include <algorithm>

#include "daemon/staging/replaced_versions.hpp"
#include "policy/path.hpp"

namespace sbx {

namespace {

constexpr std::chrono::seconds soon{2};
constexpr double day = 86'400'000;

}  // namespace

UndoStore::UndoStore(EventLoop& loop, const DaemonPaths& paths)
    : loop_(loop),
      path_(paths.places.state + "/undo"),
      pruner_(std::make_shared<UndoPruner>(path_)),
      timer_(loop),
      disk_timer_(loop) {
  schedule(std::chrono::seconds(1));
}

std::int64_t UndoStore::last_run() const {
  std::int64_t last = 0;
  for (const DirectoryEntry& entry : list_directory(AT_FDCWD, path_))
    last = std::max(last, run_number(entry.name).value_or(0));
  return last;
}

std::optional<UndoOrder> UndoStore::order_for(const Session& session, const std::string& run, int attempt,
                                              const Environment& environment) const {
  constexpr std::size_t longest_turn = 200;
  const UndoRules& rules = session.policy().undo;
  if (!rules.is_on()) return std::nullopt;
  const auto lifetime = static_cast<WallTime>(rules.max_days() * day);
  const auto bytes = static_cast<std::int64_t>(rules.max_megabytes() * 1024 * 1024);
  // Moving a file there costs nothing, so only a limit that the user has set holds for that too.
  return UndoOrder{child_path(path_, undo_folder(run, attempt)),
                   {run, session.name(), wall_time_now() + lifetime, lifetime, session.source().workspace(),
                    Author::run, variable(environment, "SBX_TURN").substr(0, longest_turn)},
                   bytes,
                   rules.megabytes ? bytes : UndoPruner::max_bytes};
}

std::shared_ptr<void> UndoStore::watch_disk() {
  if (!std::exchange(*is_watching_, true))
    disk_timer_.start(std::chrono::seconds(1), [this] { look_at_disk(); });
  return is_watching_;
}

void UndoStore::look_at_disk() {
  if (!is_pruning_ && is_disk_short(path_)) schedule({});
  *is_watching_ = false;
  if (is_watching_.use_count() > 1) static_cast<void>(watch_disk());
}

void UndoStore::grown() {
  if (!std::exchange(is_due_, true) && !is_pruning_) schedule(soon);
}

void UndoStore::schedule(Clock::duration delay) {
  timer_.start(delay, [this] {
    is_due_ = false;
    is_pruning_ = true;
    loop_.offload(
        [path = path_, pruner = pruner_] {
          pruner->prune();
          expire_staging_state(parent_path(path));
        },
        [this](const std::exception_ptr&) {
          is_pruning_ = false;
          schedule(is_due_ ? soon : std::chrono::hours(1));
        });
  });
}

}  // namespace sbx
