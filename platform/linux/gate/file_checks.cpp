#include "platform/linux/gate/file_checks.hpp"

#include <fcntl.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <array>

#include "platform/linux/procfs.hpp"
#include "policy/git/git_exceptions.hpp"
#include "policy/path.hpp"

namespace sbx {
namespace {

using Place = FileRules::Place;

/// What any user may read about any process. An open that the gate performs skips Landlock's check on
/// tracing, so this must be a list of what is safe.
constexpr auto public_process_entries = std::to_array<std::string_view>({"",
                                                                         "stat",
                                                                         "status",
                                                                         "statm",
                                                                         "cmdline",
                                                                         "comm",
                                                                         "cgroup",
                                                                         "cpuset",
                                                                         "limits",
                                                                         "task",
                                                                         "children",
                                                                         "wchan",
                                                                         "sched",
                                                                         "schedstat",
                                                                         "oom_score",
                                                                         "oom_adj",
                                                                         "loginuid",
                                                                         "sessionid",
                                                                         "mounts",
                                                                         "mountinfo",
                                                                         "uid_map",
                                                                         "gid_map",
                                                                         "attr",
                                                                         "net",
                                                                         "autogroup",
                                                                         "setgroups",
                                                                         "oom_score_adj",
                                                                         "ns",
                                                                         "io",
                                                                         "projid_map",
                                                                         "mountstats",
                                                                         "coredump_filter",
                                                                         "arch_status",
                                                                         "ksm_stat",
                                                                         "ksm_merging_pages",
                                                                         "timens_offsets"});
/// What runtimes and debuggers set about their own processes.
constexpr auto own_process_settings =
    std::to_array<std::string_view>({"coredump_filter", "oom_score_adj", "comm", "clear_refs", "mem"});

[[noreturn]] void refuse(const std::string& path, Access access, std::string why) {
  throw Refusal({Kind::file, std::string(name_of(access)), path, std::move(why)});
}

/// The kernel's own error comes before ours.
void require_permission(const std::string& handle, int permission) {
  check(::faccessat(AT_FDCWD, handle.c_str(), permission, AT_EACCESS), "access");
}

int permission_for(Access access) { return access == Access::read ? R_OK : W_OK; }

bool is_procfs(const Pinned& file) { return major(file.status.st_dev) == 0 && sbx::is_procfs(file.fd.get()); }

/// Returns true if that settles it in favour of the caller.
bool check_process_file(Call& call, const Pinned& file, Access access) {
  if (!is_within(file.path, "/proc")) refuse(file.path, access, "a second /proc is closed");
  const auto owner = process_entry(file.path);
  if (!owner) return false;
  std::string_view rest = owner->entry;
  const std::string_view entry = take_component(rest);
  if (access == Access::read &&
      std::ranges::find(public_process_entries, entry) != public_process_entries.end())
    return false;
  if (owner->id == call.thread() || GateState::is_in_run(owner->id)) {
    return access == Access::write &&
           std::ranges::find(own_process_settings, entry) != own_process_settings.end();
  }
  require_permission(file.handle(), permission_for(access));
  if (file.status.st_uid != ::geteuid()) throw SystemError(EACCES, "another user's process");
  refuse(file.path, access, "belongs to a process outside this run");
}

bool is_own_terminal(Call& call, const Pinned& file) {
  return S_ISCHR(file.status.st_mode) && call.state().terminals.has(file.status);
}

/// Why a file of this type may not appear here, although the path is writable.
std::optional<Violation> misplacement(const Place& place, const std::string& path, mode_t type) {
  const FileRule* beyond = S_ISDIR(type) ? nullptr : place.leads_to(Effect::deny, Access::remove);
  const FileRule* floating = S_ISLNK(type) ? place.floats_below(Effect::deny, Access::remove) : nullptr;
  if (floating != nullptr && floating->rank == Rank::code) beyond = floating;
  // A link would lead the protected name elsewhere, and so would a `.git` file.
  if (beyond == nullptr || (!S_ISLNK(type) && beyond->rank != Rank::code)) return std::nullopt;
  return Violation{Kind::file, "write", path,
                   "only a directory may stand on the way to " + beyond->describe()};
}

std::optional<Violation> creation_refusal(const FileRules& rules, const std::string& path, mode_t type) {
  const Place place = rules.at(path);
  const Decision decision = place.decide(Access::write);
  if (!decision.allowed) return file_violation(path, decision);
  // Links are never followed for a grant.
  if (S_ISLNK(type) && decision.rule->layer < Layer::grant &&
      !rules.decide(parent_path(path), Access::write).allowed) {
    return Violation{Kind::file, "write", path,
                     "a link here would move a writable root; its directory is not writable"};
  }
  return misplacement(place, path, type);
}

/// Only as a new file of its own: a hard link would leave the command a second name for it.
bool opens_new_git_file(Call& call, const Entry& entry, mode_t type, bool by_open) {
  const GitFile sort = guarded_git_file(call.rules(), entry.path, Access::write);
  if (S_ISDIR(type)) return sort == GitFile::hooks_folder;
  return by_open &&
         (sort == GitFile::sample_hook || sort == GitFile::back_pointer || sort == GitFile::new_work_tree);
}

bool is_removable_git_file(Call& call, const Entry& entry) {
  const GitFile sort = guarded_git_file(call.rules(), entry.path, Access::remove);
  return sort == GitFile::sample_hook || sort == GitFile::back_pointer || sort == GitFile::common_pointer;
}

void settle(const Entry& entry, std::optional<Violation> violation) {
  if (!violation) return;
  require_permission(own_fd_path(entry.directory.get()), W_OK | X_OK);
  throw Refusal(std::move(*violation));
}

struct End {
  Place place;
  std::string path;

  [[nodiscard]] End child(const std::string& name) const {
    return {place.child(name), child_path(path, name)};
  }
};

mode_t mode_of(DirectoryEntry::Type type) {
  if (type == DirectoryEntry::Type::directory) return S_IFDIR;
  return type == DirectoryEntry::Type::link ? S_IFLNK : S_IFREG;
}

void check_contents(int parent, const std::string& name, const End& from, const End& to, int depth) {
  constexpr int max_depth = 256;
  if (!from.place.may_hold(Effect::deny, Access::remove) && !to.place.may_hold(Effect::deny, Access::remove))
    return;
  const Fd directory(::openat(parent, name.c_str(), O_PATH | O_NOFOLLOW | O_DIRECTORY | O_CLOEXEC));
  const auto entries = depth < max_depth ? try_list_directory(directory.get(), ".") : std::nullopt;
  if (!entries)
    refuse(from.path, Access::remove, "it may hold a protected path, and cannot be listed or is too deep");
  for (const DirectoryEntry& entry : *entries) {
    const End source = from.child(entry.name);
    const End target = to.child(entry.name);
    if (const Decision out = source.place.decide(Access::remove); !out.allowed)
      throw Refusal(file_violation(source.path, out));
    if (const Decision in = target.place.decide(Access::write); !in.allowed)
      throw Refusal(file_violation(target.path, in));
    if (auto violation = misplacement(target.place, target.path, mode_of(entry.type)))
      throw Refusal(std::move(*violation));
    if (entry.type == DirectoryEntry::Type::directory)
      check_contents(directory.get(), entry.name, source, target, depth + 1);
  }
}

}  // namespace

void check_file(Call& call, const Pinned& file, Access access) {
  if (file.path.empty() || (is_procfs(file) && check_process_file(call, file, access))) return;
  const Decision decision = call.rules().decide(file.path, access);
  if (decision.allowed || is_own_terminal(call, file)) return;
  require_permission(file.handle(), permission_for(access));
  throw Refusal(file_violation(file.path, decision));
}

void check_attribute_change(Call& call, const Pinned& file) {
  if (file.path.empty()) return;
  const Decision decision = call.rules().decide(file.path, Access::write);
  if (decision.allowed || is_own_terminal(call, file)) return;
  if (const uid_t user = ::geteuid(); user != 0 && user != file.status.st_uid)
    throw SystemError(EPERM, "not the owner");
  throw Refusal(file_violation(file.path, decision));
}

void check_creation(Call& call, const Entry& entry, mode_t type, bool by_open) {
  auto violation = creation_refusal(call.rules(), entry.path, type);
  if (!violation) return;
  if (entry.status()) throw SystemError(EEXIST, "create");
  if (opens_new_git_file(call, entry, type, by_open)) return;
  // A missing parent of a writable tree may be made.
  if (S_ISDIR(type) && violation->obstacle == Obstacle::no_rule &&
      call.rules().at(entry.path).leads_to(Effect::allow, Access::write) != nullptr) {
    return;
  }
  settle(entry, std::move(violation));
}

void check_removal(Call& call, const Entry& entry) {
  const Decision decision = call.rules().decide(entry.path, Access::remove);
  if (!decision.allowed && !is_removable_git_file(call, entry))
    settle(entry, file_violation(entry.path, decision));
  // Run by root, a command could otherwise remove /dev/null, which it may write.
  if (parent_path(entry.path) == "/dev")
    settle(entry, Violation{Kind::file, "delete", entry.path, "devices stay as they are"});
}

void check_socket_move(Call& call, const std::string& from, mode_t type, const std::string& to) {
  if (!S_ISSOCK(type) && !S_ISDIR(type)) return;
  const FileRules& sockets = call.network().sockets;
  const Place target = sockets.at(to);
  const bool opens =
      target.decide(Access::read).allowed || (S_ISDIR(type) && target.may_hold(Effect::allow, Access::read));
  if (opens && !sockets.decide(from, Access::read).allowed)
    refuse(to, Access::write, "it could bring another socket under allowUnixSockets");
}

void check_move(Call& call, const Entry& from, const FileStatus& moved, const Entry& to) {
  check_removal(call, from);
  settle(to, creation_refusal(call.rules(), to.path, moved.st_mode));
  check_socket_move(call, from.path, moved.st_mode, to.path);
  if (!S_ISDIR(moved.st_mode)) return;
  check_contents(from.directory.get(), from.name, {call.rules().at(from.path), from.path},
                 {call.rules().at(to.path), to.path}, 0);
}

}  // namespace sbx
