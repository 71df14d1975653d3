#include "platform/linux/call/tree_lock.hpp"

#include <fcntl.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>
#include <utility>

#include "platform/linux/kernel/warden_descriptors.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/lists.hpp"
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

/// The lock file has a space for zones, and after it one for the paths of a narrowed lock.
struct Space {
  static constexpr unsigned bits = 60;
  std::uint64_t start;
  unsigned bits_for_a_name;
};
constexpr Space of_zones{0, 10};
constexpr Space of_paths{std::uint64_t{1} << Space::bits, 6};

/// A range of bytes that lies within that of each folder above. Two paths that share one by chance only wait
/// for each other needlessly.
struct flock range_of(const Space& space, std::string_view path, short type) {
  std::uint64_t start = space.start;
  unsigned bits = Space::bits;
  for (auto name = take_component(path); !name.empty() && bits != 0; name = take_component(path)) {
    bits -= space.bits_for_a_name;
    // Some file systems take two spellings for one name.
    const bool is_plain = std::ranges::all_of(name, [](unsigned char letter) { return letter < 0x80; });
    start |= (is_plain ? stable_hash(lower_case(name)) % (1U << space.bits_for_a_name) : 0) << bits;
  }
  struct flock range{};
  range.l_type = type;
  range.l_whence = SEEK_SET;
  range.l_start = static_cast<off_t>(start);
  range.l_len = off_t{1} << bits;
  return range;
}

bool try_lock(const struct flock& range) { return ::fcntl(warden_fd::tree_lock, F_SETLK, &range) == 0; }

void lock(const struct flock& range) {
  if (try_lock(range)) return;
  const HolderWatch watch(warden_fd::tree_lock);
  check(uninterrupted([&] { return ::fcntl(warden_fd::tree_lock, F_SETLKW, &range); }), "fcntl");
}

void unlock_all() {
  struct flock whole{};
  whole.l_type = F_UNLCK;
  try_lock(whole);
}

/// Whether another warden's narrowed lock holds the path, or something above or below it.
bool is_being_moved(std::string_view path) {
  struct flock range = range_of(of_paths, path, F_RDLCK);
  return ::fcntl(warden_fd::tree_lock, F_GETLK, &range) != 0 || range.l_type != F_UNLCK;
}

std::string zone_of(const Judgement& judgement, std::string_view path) {
  constexpr int depth = 3;
  const std::string& workspace = judgement.confinement.protection.workspace;
  if (!workspace.empty() && path.size() > workspace.size() && is_within(path, workspace)) return workspace;
  const std::string folder = parent_path(path);
  std::string_view rest = folder;
  for (int i = 0; i < depth; ++i) take_component(rest);
  return folder.substr(0, std::max<std::size_t>(folder.size() - rest.size(), 1));
}

void add_zone(TreeLock::Paths& zones, const Judgement& judgement, std::string_view path) {
  // A pipe has no path, and no rename concerns it.
  if (path.empty()) return;
  if (std::string zone = zone_of(judgement, path); !contains(zones, zone)) zones.push_back(std::move(zone));
}

}  // namespace

TreeLock::TreeLock(GateState& state) : guard_(state.change_mutex_) {}

TreeLock::TreeLock(GateState& state, Mode mode, std::string_view zone)
    : guard_(state.change_mutex_), mode_(mode), zones_{std::string(zone)} {
  take();
}

TreeLock::TreeLock(GateState& state, const std::function<Paths()>& paths) : guard_(state.change_mutex_) {
  const auto judgement = state.judgement();
  for (const std::string& path : paths()) add_zone(zones_, *judgement, path);
  take();
}

TreeLock::TreeLock(Call& call, std::string_view name, Mode mode)
    : guard_(call.state().change_mutex_),
      call_(&call),
      mode_(call.needs_exclusive_lock ? Mode::exclusive : mode),
      zones_(call.lock_zones) {
  if (zones_.empty())
    zones_.push_back(name.starts_with('/') ? zone_of(call.judgement(), name) : call.state().last_zone_);
  take();
  call.tree_lock = this;
}

void TreeLock::take() const {
  const short type = mode_ == Mode::shared ? F_RDLCK : F_WRLCK;
  // It holds no zone while it waits for another, so no two wardens wait for each other.
  for (auto awaited = zones_.begin(); awaited != zones_.end();) {
    lock(range_of(of_zones, *awaited, type));
    awaited = std::ranges::find_if(zones_, [&](const std::string& zone) {
      return zone != *awaited && !try_lock(range_of(of_zones, zone, type));
    });
    if (awaited != zones_.end()) unlock_all();
  }
}

void TreeLock::cover(std::string_view path, std::string_view other) const {
  Paths wanted;
  for (const std::string_view one : {path, other}) add_zone(wanted, call_->judgement(), one);
  if (wanted.empty()) return;
  call_->state().last_zone_ = wanted.front();
  const auto is_held = [this](const std::string& zone) {
    return std::ranges::any_of(zones_, [&](const std::string& held) { return is_within(zone, held); });
  };
  // A rename can take long, so it does not keep a wider zone than it needs.
  const bool may_be_wider = mode_ == Mode::shared || !call_->lock_zones.empty();
  if (may_be_wider ? !std::ranges::all_of(wanted, is_held) : wanted != zones_) {
    // If this is the second try, the name has changed its meaning since the first.
    call_->lock_zones = call_->lock_zones.empty() ? wanted : Paths{"/"};
    throw NeedsOtherLock();
  }
  // An exclusive lock comes only when that rename is over.
  for (const std::string_view one : {path, other}) {
    if (mode_ == Mode::shared && !one.empty() && is_being_moved(one)) require_exclusive();
  }
}

void TreeLock::require_exclusive() const {
  if (mode_ == Mode::exclusive) return;
  call_->needs_exclusive_lock = true;
  throw NeedsOtherLock();
}

void TreeLock::narrow(std::string_view from, std::string_view to) {
  if (!try_lock(range_of(of_paths, from, F_WRLCK)) || !try_lock(range_of(of_paths, to, F_WRLCK))) return;
  is_narrow_ = true;
  for (const std::string& zone : zones_) try_lock(range_of(of_zones, zone, F_RDLCK));
}

void TreeLock::widen() {
  if (!std::exchange(is_narrow_, false)) return;
  for (const std::string& zone : zones_) lock(range_of(of_zones, zone, F_WRLCK));
}

TreeLock::~TreeLock() {
  if (call_ != nullptr) call_->tree_lock = nullptr;
  if (!zones_.empty()) unlock_all();
}

}  // namespace sbx
