#include "platform/linux/bubblewrap/mount_plan.hpp"

#include <fcntl.h>
#include <algorithm>
#include <set>
#include <stdexcept>
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

using Place = FileRules::Place;

/// bwrap takes 9,000 arguments.
constexpr std::size_t max_mounts = 1500;
constexpr std::size_t max_listed_folders = 20'000;
/// What bwrap puts in a new /dev.
constexpr std::array usual_devices{"null", "zero", "full", "random", "urandom", "tty"};
constexpr std::array own_device_entries{"pts", "ptmx", "console", "fd", "stdin", "stdout", "stderr", "core"};

bool may_differ_below(const Place& place, View view) {
  if (view == View::hidden) return place.may_hold(Effect::allow, Access::read);
  if (view == View::writable) return place.may_hold(Effect::deny, Access::remove);
  return place.may_hold(Effect::deny, Access::read) || place.may_hold(Effect::allow, Access::write);
}

Mount::Kind kind_for(View view, const FileStatus& status) {
  if (view == View::hidden)
    return S_ISDIR(status.st_mode) ? Mount::Kind::hidden_folder : Mount::Kind::hidden_file;
  return view == View::writable ? Mount::Kind::writable : Mount::Kind::readable;
}

/// Git's guards float over a submodule's directory, and none can lie among its loose objects.
bool holds_loose_objects(const std::string& path) {
  const std::string_view name = base_name(path);
  return name.size() == 2 && parse_number<unsigned>(name, 16) && base_name(parent_path(path)) == "objects";
}

/// Nothing if all are wanted, and a command could have kept us from listing them.
std::optional<std::set<std::string>> entries_to_visit(const std::string& path, const Place& place, bool all,
                                                      uid_t owner = 0) {
  const std::vector<std::string> named = place.named_entries();
  std::set<std::string> names(named.begin(), named.end());
  if (!all) return names;
  auto entries = try_list_directory(AT_FDCWD, path);
  if (!entries) return owner == ::geteuid() ? std::nullopt : std::optional(names);
  for (DirectoryEntry& entry : *entries) names.insert(std::move(entry.name));
  return names;
}

}  // namespace

View view_of(const Place& place) {
  if (!place.decide(Access::read).allowed) return View::hidden;
  return place.decide(Access::write).allowed && place.decide(Access::remove).allowed ? View::writable
                                                                                     : View::readable;
}

bool Mount::is_in_place() const {
  FileStatus status{};
  return ::lstat(path.c_str(), &status) == 0 && status.st_dev == device && status.st_ino == inode &&
         (status.st_mode & S_IFMT) == type;
}

class MountPlan::Walk {
 public:
  Walk(const FileRules& rules, MountPlan& plan) : rules_(rules), plan_(plan), mounts_(plan.mounts_) {}

  void visit_root() {
    const Place root = rules_.at("/");
    const View view = view_of(root);
    const FileStatus status = status_of(open_file("/", O_PATH).get());
    add(kind_for(view, status), "/", status, view);
    add(Mount::Kind::processes, "/proc", {}, View::readable);
    visit_devices(root.child("dev"));
    for (const std::string& name :
         entries_to_visit("/", root, root.has_patterns()).value_or(std::set<std::string>())) {
      // Nothing can cover the root's pins, so each tree in it gets a mount that can.
      if (name != "proc" && name != "dev") visit("/" + name, root.child(name), view, view == View::writable);
    }
    if (view == View::hidden) copy_links("/");
  }

 private:
  /// Where in the lists the mounts and pins of a tree begin.
  struct Start {
    std::size_t mount;
    std::size_t pin;
  };

  void add(Mount::Kind kind, const std::string& path, const FileStatus& status, View view) {
    if (mounts_.size() + pins_.size() >= max_mounts) {
      throw std::runtime_error("the rules take more than 1,500 mounts, as at " + path +
                               "; the user must clear that away, or name fewer paths");
    }
    mounts_.push_back({kind, path, status.st_dev, status.st_ino, status.st_mode & S_IFMT});
    plan_.views_.insert_or_assign(path, std::pair(view, mounts_.back()));
  }

  /// Returns false if the path could not be looked at.
  bool visit(const std::string& path, const Place& place, View around, bool apart = false) {
    const View view = view_of(place);
    const bool mixed = may_differ_below(place, view);
    if (view == around && !mixed) return true;
    FileStatus status{};
    if (::lstat(path.c_str(), &status) != 0) return errno == ENOENT || errno == ENOTDIR;
    if (S_ISLNK(status.st_mode)) return true;
    const Start start{mounts_.size(), pins_.size()};
    const bool mounted = view != around || apart;
    if (mounted) add(kind_for(view, status), path, status, view);
    if (!mixed || !S_ISDIR(status.st_mode)) return true;
    if (!visit_entries(path, place, view, status.st_uid)) {
      hide_whole(path, status, start);
    } else if (mounted) {
      cover_pins(start.mount, start.pin);
    } else if (mounts_.size() != start.mount) {
      keep_way(path, status, view, start);
    }
    return true;
  }

  /// A command can close a folder, so that nothing in it gets a mount, and open it again in the next run.
  void hide_whole(const std::string& path, const FileStatus& status, Start start) {
    mounts_.resize(start.mount);
    pins_.resize(start.pin);
    std::erase_if(plan_.views_, [&](const auto& entry) { return is_within(entry.first, path); });
    add(Mount::Kind::hidden_folder, path, status, View::hidden);
  }

  void keep_way(const std::string& path, const FileStatus& status, View view, Start start) {
    if (view == View::hidden) insert(mounts_, start.mount, {Mount::Kind::way, path});
    if (view == View::writable)
      insert(pins_, start.pin, {Mount::Kind::readable, path, status.st_dev, status.st_ino, S_IFDIR});
  }

  bool visit_entries(const std::string& path, const Place& place, View view, uid_t owner) {
    const bool all = place.has_patterns() && !holds_loose_objects(path);
    if (all && ++listed_ > max_listed_folders)
      throw std::runtime_error("a pattern leads through more than 20,000 folders, as at " + path +
                               "; the user must clear that away");
    const auto names = entries_to_visit(path, place, all, owner);
    if (!names || !std::ranges::all_of(*names, [&](const std::string& name) {
          return visit(child_path(path, name), place.child(name), view);
        }))
      return false;
    if (view == View::hidden) copy_links(path);
    return true;
  }

  /// A protected path's parents are pinned: made mount points, which cannot be renamed. That holds even
  /// under a later mount, and there they do not make renames and links within the tree fail with EXDEV.
  void cover_pins(std::size_t at, std::size_t first_pin) {
    if (pins_.size() == first_pin) return;
    Mount floor = mounts_[at];
    floor.kind = Mount::Kind::readable;
    insert(pins_, first_pin, floor);
    mounts_.insert(mounts_.begin() + static_cast<long>(at), pins_.begin() + static_cast<long>(first_pin),
                   pins_.end());
    pins_.erase(pins_.begin() + static_cast<long>(first_pin), pins_.end());
  }

  /// Rules are on real paths, and programs come by way of links such as /bin.
  void copy_links(const std::string& path) {
    for (const std::string& name : host_disk().links(path, SIZE_MAX)) {
      const std::string link = child_path(path, name);
      const auto target = read_link(AT_FDCWD, link);
      if (target && leads_to_something(link))
        mounts_.push_back({Mount::Kind::link, link, 0, 0, S_IFLNK, *target});
    }
  }

  [[nodiscard]] bool leads_to_something(const std::string& link) const {
    try {
      const Place end = rules_.at(real_path(link));
      return view_of(end) != View::hidden || may_differ_below(end, View::hidden);
    } catch (const PolicyError&) {
      return false;
    }
  }

  void visit_devices(const Place& devices) {
    add(Mount::Kind::devices, "/dev", {}, View::hidden);
    for (const std::string& name :
         entries_to_visit("/dev", devices, true).value_or(std::set<std::string>())) {
      const std::string path = "/dev/" + name;
      const Place place = devices.child(name);
      if (name == "shm") {
        visit(path, place, View::hidden);
      } else if (contains(usual_devices, name)) {
        plan_.views_.emplace(path, std::pair(View::writable, Mount{Mount::Kind::device, path}));
        if (view_of(place) == View::hidden && place.decide(Access::read).rule != nullptr)
          visit(path, place, View::writable);
      } else if (!contains(own_device_entries, name)) {
        visit_device(path, place);
      }
    }
  }

  /// A read-only mount does not keep a device from being written, so only a writable one is shown.
  void visit_device(const std::string& path, const Place& place) {
    const Decision decision = place.decide(Access::write);
    const bool whole = decision.allowed && decision.rule->pattern.starts_with("/dev/") &&
                       !may_differ_below(place, View::writable);
    FileStatus status{};
    if ((!whole && !place.may_hold(Effect::allow, Access::write)) || ::lstat(path.c_str(), &status) != 0 ||
        S_ISLNK(status.st_mode))
      return;
    if (whole) return add(Mount::Kind::device, path, status, View::writable);
    for (const DirectoryEntry& entry : list_directory(AT_FDCWD, path))
      visit_device(child_path(path, entry.name), place.child(entry.name));
  }

  static void insert(std::vector<Mount>& list, std::size_t at, Mount mount) {
    list.insert(list.begin() + static_cast<long>(at), std::move(mount));
  }

  const FileRules& rules_;
  MountPlan& plan_;
  std::vector<Mount>& mounts_;
  std::vector<Mount> pins_;
  std::size_t listed_ = 0;
};

MountPlan::MountPlan(const FileRules& rules) { Walk(rules, *this).visit_root(); }

const Mount& MountPlan::mount_over(std::string path) const {
  while (!views_.contains(path)) path = parent_path(path);
  return views_.at(path).second;
}

View MountPlan::view_at(std::string path) const { return views_.at(mount_over(std::move(path)).path).first; }

}  // namespace sbx
