#include "platform/linux/kernel/landlock_ruleset.hpp"

#include <fcntl.h>
#include <linux/landlock.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include <sys/sysmacros.h>
#include <algorithm>
#include <set>

#include "platform/posix/files.hpp"
#include "platform/posix/linux/procfs.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"
#include "policy/protection/protection.hpp"

namespace sbx {
namespace {

// Debian 12's headers end at ABI 2.
constexpr std::uint64_t rights_of_abi_2 = (LANDLOCK_ACCESS_FS_REFER << 1U) - 1;
constexpr std::uint64_t right_truncate = 1ULL << 14U;
constexpr std::uint64_t right_resolve_unix = 1ULL << 16U;
constexpr std::uint64_t scope_abstract_sockets = 1;
struct RulesetAttributes {
  std::uint64_t files;
  std::uint64_t network;
  std::uint64_t scopes;
};

constexpr std::uint64_t file_rights = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_EXECUTE;
constexpr std::uint64_t tree_rights = file_rights | LANDLOCK_ACCESS_FS_READ_DIR;
constexpr std::uint64_t device_rights = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE;

Fd make_ruleset(int version) {
  const RulesetAttributes attributes{
      rights_of_abi_2 | (version >= 3 ? right_truncate : 0) | (version >= 9 ? right_resolve_unix : 0), 0,
      version >= 6 ? scope_abstract_sockets : 0};
  return Fd(check(::syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0),
                  "landlock_create_ruleset"));
}

/// The rights for one entry that is covered whole.
std::uint64_t rights_for(const FileStatus& status, const FileRules::Place& place, Observe observe) {
  const std::uint64_t unserved = observe == Observe::writes ? LANDLOCK_ACCESS_FS_READ_FILE : 0;
  if (S_ISDIR(status.st_mode)) return tree_rights;
  if (S_ISREG(status.st_mode)) return (status.st_mode & 0111U) != 0 ? file_rights : unserved;
  // The gate must see each open of ptmx, a new terminal, to know it as the run's.
  if (S_ISLNK(status.st_mode) || status.st_rdev == makedev(5, 2)) return 0;
  const Decision write = place.decide(Access::write);
  const bool usual = write.allowed && write.rule->rank == Rank::essential;
  return S_ISCHR(status.st_mode) && usual ? device_rights : unserved;
}

}  // namespace

int landlock_version() {
  return static_cast<int>(
      std::max(::syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION), 0L));
}

LandlockRuleset::LandlockRuleset(const FileRules& rules, Observe observe, bool takes_marks,
                                 bool only_searches)
    : version_(landlock_version()),
      observe_(observe),
      takes_marks_(takes_marks),
      only_searches_(only_searches),
      ruleset_(make_ruleset(version_)) {
  visit(AT_FDCWD, "/", "/", rules.at("/"));
  // A command may always reopen its own terminal.
  if (stands_alone() && ::isatty(STDIN_FILENO) == 1) allow(STDIN_FILENO, LANDLOCK_ACCESS_FS_READ_FILE);
}

void LandlockRuleset::allow(int fd, std::uint64_t rights) const {
  const landlock_path_beneath_attr rule{rights, fd};
  check(::syscall(SYS_landlock_add_rule, ruleset_.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0),
        "landlock_add_rule");
}

void LandlockRuleset::visit(int parent, const std::string& name, const std::string& path,
                            const FileRules::Place& place) {
  const bool readable = place.decide(Access::read).allowed;
  const Effect exception = readable ? Effect::deny : Effect::allow;
  const bool mixed = place.may_hold(exception, Access::read);
  if (!readable && !mixed) return;
  // Programs must run from a tree whose entries can change, or that no listing can sort out.
  // Tools make their entries in the sandbox's own cache, so the user's is not such a tree.
  const Decision write = place.decide(Access::write);
  const bool too_wide = mixed && ((write.allowed && !only_searches_ && write.rule->origin != caches_origin) ||
                                  place.floats_below(exception, Access::read) != nullptr);
  if (too_wide) exact_ = false;

  const Fd entry(::openat(parent, name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  if (!entry) return;
  const FileStatus status = status_of(entry.get());
  const bool listed = S_ISDIR(status.st_mode) && mixed && !too_wide;
  if (listed || (S_ISREG(status.st_mode) && (status.st_mode & 0111U) == 0))
    relied_on_.emplace_back(path, status);
  if (listed) return visit_entries(entry.get(), path, place);
  const std::uint64_t rights = rights_for(status, place, observe_);
  if (rights == 0 || (!readable && !S_ISDIR(status.st_mode))) return;
  allow(entry.get(), rights);
  Root& root = roots_[path];
  root.device = status.st_dev;
  root.inode = status.st_ino;
  root.rights = rights;
  // Devices need their right to write even inside a tree that is covered.
  if (too_wide && is_within("/dev", path)) visit_entries(entry.get(), path, place);
}

void LandlockRuleset::visit_entries(int directory, const std::string& path, const FileRules::Place& place) {
  // The names in the rules also get us through a directory that we may enter but not list.
  const std::vector<std::string> named = place.named_entries();
  std::set<std::string> names(named.begin(), named.end());
  if (path != "/dev") {
    for (DirectoryEntry& entry : list_directory(directory, ".")) {
      if (entry.type != DirectoryEntry::Type::link) names.insert(std::move(entry.name));
    }
  } else {
    names.insert("shm");
  }
  for (const std::string& name : names) visit(directory, name, child_path(path, name), place.child(name));
}

std::string LandlockRuleset::outdated_by() const {
  // File times lag by up to one tick of the kernel's clock.
  constexpr std::chrono::milliseconds tick{20};
  const auto outdated = std::ranges::find_if_not(relied_on_, [&](const auto& entry) {
    const FileStatus& then = entry.second;
    FileStatus now{};
    if (::lstat(entry.first.c_str(), &now) != 0 || !same_file(now, then) || now.st_mode != then.st_mode)
      return false;
    const auto changed =
        std::chrono::seconds(now.st_ctim.tv_sec) + std::chrono::nanoseconds(now.st_ctim.tv_nsec);
    // After the clock was set back, a later change has an earlier time.
    const bool same_time =
        now.st_ctim.tv_sec == then.st_ctim.tv_sec && now.st_ctim.tv_nsec == then.st_ctim.tv_nsec;
    return !S_ISDIR(now.st_mode) || (same_time && changed + tick < built_.time_since_epoch());
  });
  return outdated == relied_on_.end() ? "" : outdated->first;
}

void LandlockRuleset::raise() const {
  check(::syscall(SYS_landlock_restrict_self, ruleset_.get(), 0), "landlock_restrict_self");
  if (Fd(::open("/proc/self/comm", O_WRONLY | O_CLOEXEC)))
    throw SystemError(EPERM, "Landlock let a write through");
}

bool LandlockRuleset::is_in_place(const std::string& path, const Root& root) {
  // A rule binds an inode, so it does not cover what has taken the name since.
  FileStatus status{};
  return ::lstat(path.c_str(), &status) == 0 && status.st_dev == root.device && status.st_ino == root.inode;
}

const LandlockRuleset::Roots::value_type* LandlockRuleset::root_above(std::string_view path) const {
  std::string_view rest = path;
  for (std::string_view prefix = "/";; prefix = path.substr(0, path.size() - rest.size())) {
    if (const auto root = roots_.find(prefix); root != roots_.end()) return &*root;
    if (take_component(rest).empty()) return nullptr;
  }
}

bool LandlockRuleset::covers(std::string_view real_path, bool to_execute) const {
  const auto* root = root_above(real_path);
  return root != nullptr && (!to_execute || (root->second.rights & LANDLOCK_ACCESS_FS_EXECUTE) != 0) &&
         is_in_place(root->first, root->second);
}

Fd LandlockRuleset::open_tree(const std::string& path, const Root& root) {
  constexpr int half_the_usual_limit = 512;
  Fd tree(::open(path.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  FileStatus status{};
  const bool serves = tree && tree.get() < half_the_usual_limit && ::fstat(tree.get(), &status) == 0 &&
                      status.st_dev == root.device && status.st_ino == root.inode && !is_procfs(tree.get());
  return serves ? std::move(tree) : Fd();
}

bool LandlockRuleset::surely_covers(std::string_view path) const {
  const auto* root = root_above(path);
  if (root == nullptr) return false;
  std::call_once(root->second.opened, [&] { root->second.tree = open_tree(root->first, root->second); });
  if (!root->second.tree) return false;
  // Asked for a directory, the kernel walks all the way to a file but makes no descriptor.
  constexpr open_how how{O_PATH | O_DIRECTORY | O_CLOEXEC, 0,
                         RESOLVE_NO_SYMLINKS | RESOLVE_BENEATH | RESOLVE_NO_XDEV};
  const std::string below = "./" + std::string(path.substr(root->first.size()));
  const Fd directory(::syscall(SYS_openat2, root->second.tree.get(), below.c_str(), &how, sizeof how));
  return (directory || errno == ENOTDIR || errno == ENOENT) && is_in_place(root->first, root->second);
}

bool LandlockRuleset::opens_device(std::string_view real_path) const {
  const auto root = roots_.find(real_path);
  return root != roots_.end() && root->second.rights == device_rights;
}

bool LandlockRuleset::was_exact_for(const FileRules& rules) const {
  return exact_ && std::ranges::all_of(roots_, [&](const auto& root) {
           const FileRules::Place place = rules.at(root.first);
           return place.decide(Access::read).allowed && !place.may_hold(Effect::deny, Access::read);
         });
}

bool LandlockRuleset::is_exact_for(const FileRules& rules) const {
  return was_exact_for(rules) &&
         std::ranges::all_of(roots_, [](const auto& root) { return is_in_place(root.first, root.second); });
}

}  // namespace sbx
