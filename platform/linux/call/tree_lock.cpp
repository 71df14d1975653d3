#include "platform/linux/call/tree_lock.hpp"

#include <fcntl.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>

#include "platform/linux/kernel/warden_descriptors.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx {

namespace {

/// While it lives, a warden that was stopped with the lock is continued. Taking the lock from it would not be
/// safe.
class HolderWatch {
 public:
  explicit HolderWatch(int lock) {
    std::call_once(started,
                   [lock] { std::thread(watch, ":" + std::to_string(status_of(lock).st_ino)).detach(); });
    ++turn;
    turn.notify_one();
  }
  HolderWatch(const HolderWatch&) = delete;
  HolderWatch& operator=(const HolderWatch&) = delete;
  ~HolderWatch() { ++turn; }

 private:
  [[noreturn]] static void watch(const std::string& inode) {
    for (;;) {
      const unsigned seen = turn;
      if (seen % 2 == 0) turn.wait(seen);
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      if (seen % 2 == 1 && turn == seen) continue_holders(inode);
    }
  }

  static void continue_holders(const std::string& inode) {
    const Fd locks(::open("/proc/locks", O_RDONLY | O_CLOEXEC));
    for (const std::string& line : split(locks ? read_all(locks.get()) : "", '\n')) {
      std::vector<std::string> fields = split(line, ' ');
      std::erase(fields, "");
      if (fields.size() < 6 || fields[1] != "POSIX" || !fields[5].starts_with("00:") ||
          !fields[5].ends_with(inode))
        continue;
      if (const pid_t holder = parse_number<pid_t>(fields[4]).value_or(0); holder > 0)
        ::kill(holder, SIGCONT);
    }
  }

  static inline std::once_flag started;
  static inline std::atomic<unsigned> turn = 0;  ///< Odd while a thread waits. Only one can at a time.
};

/// A range of the lock file's bytes that lies within that of each folder above. Two zones that share one by
/// chance only wait for each other needlessly.
struct flock range_of(std::string_view zone, short type) {
  constexpr unsigned bits_for_a_name = 10;
  std::uint64_t start = 0;
  unsigned bits = 6 * bits_for_a_name;
  for (auto name = take_component(zone); !name.empty() && bits != 0; name = take_component(zone)) {
    bits -= bits_for_a_name;
    // Some file systems take two spellings for one name.
    const bool is_plain = std::ranges::all_of(name, [](unsigned char letter) { return letter < 0x80; });
    start |= (is_plain ? stable_hash(lower_case(name)) % (1U << bits_for_a_name) : 0) << bits;
  }
  struct flock range{};
  range.l_type = type;
  range.l_whence = SEEK_SET;
  range.l_start = static_cast<off_t>(start);
  range.l_len = off_t{1} << bits;
  return range;
}

std::string zone_of(Call& call, std::string_view path) {
  constexpr int depth = 3;
  const std::string& workspace = call.judgement().confinement.protection.workspace;
  if (!workspace.empty() && path.size() > workspace.size() && is_within(path, workspace)) return workspace;
  const std::string folder = parent_path(path);
  std::string_view rest = folder;
  for (int i = 0; i < depth; ++i) take_component(rest);
  return folder.substr(0, std::max<std::size_t>(folder.size() - rest.size(), 1));
}

}  // namespace

TreeLock::TreeLock(GateState& state, Mode mode, std::string_view zone)
    : guard_(state.change_mutex_), mode_(mode), zone_(zone) {
  take();
}

TreeLock::TreeLock(Call& call, std::string_view name, Mode mode)
    : guard_(call.state().change_mutex_),
      call_(&call),
      mode_(call.needs_exclusive_lock ? Mode::exclusive : mode),
      zone_(call.lock_zone) {
  if (zone_.empty()) zone_ = name.starts_with('/') ? zone_of(call, name) : call.state().last_zone_;
  take();
}

void TreeLock::take() {
  const struct flock range = range_of(zone_, mode_ == Mode::shared ? F_RDLCK : F_WRLCK);
  if (::fcntl(warden_fd::tree_lock, F_SETLK, &range) == 0) return;
  const HolderWatch watch(warden_fd::tree_lock);
  check(uninterrupted([&] { return ::fcntl(warden_fd::tree_lock, F_SETLKW, &range); }), "fcntl");
}

void TreeLock::cover(std::string_view path, std::string_view other) const {
  // A pipe has no path, and no rename concerns it.
  if (path.empty()) return;
  std::string wanted = zone_of(*call_, path);
  while (!other.empty() && !is_within(zone_of(*call_, other), wanted)) wanted = parent_path(wanted);
  call_->state().last_zone_ = wanted;
  // A rename can take long, so it does not keep a wider zone than it needs.
  const bool may_be_wider = mode_ == Mode::shared || !call_->lock_zone.empty();
  if (may_be_wider ? is_within(wanted, zone_) : wanted == zone_) return;
  // The name has changed its meaning between two tries.
  call_->lock_zone = call_->lock_zone.empty() ? wanted : "/";
  throw NeedsOtherLock();
}

void TreeLock::require_exclusive() const {
  if (mode_ == Mode::exclusive) return;
  call_->needs_exclusive_lock = true;
  throw NeedsOtherLock();
}

TreeLock::~TreeLock() {
  const struct flock range = range_of("/", F_UNLCK);
  ::fcntl(warden_fd::tree_lock, F_SETLK, &range);
}

}  // namespace sbx
