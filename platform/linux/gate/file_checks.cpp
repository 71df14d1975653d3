#include "platform/linux/gate/file_checks.hpp"

#include <fcntl.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <array>

#include "platform/linux/call/lookup.hpp"
#include "platform/linux/gate/protected_calls.hpp"
#include "platform/linux/gate/redacted_calls.hpp"
#include "platform/linux/gate/tree_checks.hpp"
#include "platform/posix/linux/procfs.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/protection/held_files.hpp"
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

[[noreturn]] void refuse(const std::string& path, Access access, Reason why) {
  throw Refusal(fixed_violation(Kind::file, std::string(name_of(access)), path, {why}));
}

/// The kernel's own error comes before ours.
void require_permission(const std::string& handle, int permission) {
  check(::faccessat(AT_FDCWD, handle.c_str(), permission, AT_EACCESS), "access");
}

int permission_for(Access access) { return access == Access::read ? R_OK : W_OK; }

bool is_procfs(const Pinned& file) { return major(file.status.st_dev) == 0 && sbx::is_procfs(file.fd.get()); }

/// Returns true if that settles it in favour of the caller.
bool check_process_file(Call& call, const Pinned& file, Access access) {
  if (!is_within(file.path, "/proc")) refuse(file.path, access, Reason::second_proc);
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
  refuse(file.path, access, Reason::foreign_process_file);
}

bool is_own_terminal(Call& call, const Pinned& file) {
  return S_ISCHR(file.status.st_mode) && call.state().terminals.has(file.status);
}

std::optional<Violation> creation_refusal(const FileRules& rules, const std::string& path, mode_t type) {
  const Place place = rules.at(path);
  const Decision decision = place.decide(Access::write);
  if (!decision.allowed) return file_violation(path, decision);
  // Links are never followed for a grant.
  if (S_ISLNK(type) && decision.rule->layer < Layer::grant &&
      !rules.decide(parent_path(path), Access::write).allowed) {
    return fixed_violation(Kind::file, "write", path, {Reason::link_for_root});
  }
  return misplacement(place, path, type);
}

void settle(const Entry& entry, std::optional<Violation> violation) {
  if (!violation) return;
  require_permission(own_fd_path(entry.directory.get()), W_OK | X_OK);
  throw Refusal(std::move(*violation));
}

/// Making `~/.config` opens nothing in it, and asking would mean offering all of it.
bool is_usual_folder(Call& call, const std::string& path) {
  const Protection& protection = call.judgement().confinement.protection;
  return !protection.home.empty() && is_within(path, protection.home) &&
         is_shared_folder(path, protection.home) &&
         call.rules().decide(protection.home + "/.cache", Access::write).allowed;
}

std::optional<ProtectedPath> protection_of(Call& call, const std::string& path) {
  return call.state().protection.protector().find(path);
}

/// Git prunes a work tree's files, and an editor's settings may hold nothing that counts.
bool may_remove(Call& call, const Entry& entry, const ProtectedPath& found) {
  using Sort = ProtectedPath::Kind;
  const Protector& protector = call.state().protection.protector();
  const auto status = entry.status();
  if (!status || protector.is_disposable(found)) return true;
  // Only an empty one can go.
  if (S_ISDIR(status->st_mode)) return found.kind != Sort::cache_entry;
  return (found.kind == Sort::project_file || found.kind == Sort::git_common ||
          found.kind == Sort::git_back) &&
         !harm_in({entry.path, found, version_at(entry.directory.get(), entry.name), {}, ""}, protector,
                  call.network());
}

}  // namespace

std::optional<Violation> misplacement(const FileRules::Place& place, const std::string& path, mode_t type) {
  const FileRule* beyond = S_ISDIR(type) ? nullptr : place.leads_to(Effect::deny, Access::remove);
  // A link would lead the protected name elsewhere.
  if (beyond == nullptr || (!S_ISLNK(type) && beyond->rank != Rank::code)) return std::nullopt;
  return fixed_violation(Kind::file, "write", path, {Reason::on_the_way, beyond->describe()});
}

void check_file(Call& call, const Pinned& file, Access access) {
  // sbx writes a file under such a name before it renames it. No rule knows that it has secrets until then.
  if (const std::string_view name = base_name(file.path);
      name.starts_with(".sbx-draft-") || name == ".sbx-undo-draft")
    throw SystemError(ENOENT, "a draft");
  if (file.path.empty() || (is_procfs(file) && check_process_file(call, file, access))) return;
  const Decision decision = call.rules().decide(file.path, access);
  const bool has_content = S_ISREG(file.status.st_mode) || S_ISFIFO(file.status.st_mode);
  const auto found = access != Access::read && has_content ? protection_of(call, file.path) : std::nullopt;
  if (decision.allowed && S_ISREG(file.status.st_mode)) gated::require_unredacted(call, file.path, access);
  if (!found && (decision.allowed || is_own_terminal(call, file))) return;
  require_permission(file.handle(), permission_for(access));
  throw Refusal(found ? gated::violation_for(call, file.path, access, *found)
                      : file_violation(file.path, decision));
}

void prepare_write(Call& call, Pinned& file) {
  check_file(call, file, Access::write);
  if (!S_ISREG(file.status.st_mode) || file.path.empty()) return;
  if (file.status.st_nlink > 1 && ::faccessat(AT_FDCWD, file.handle().c_str(), W_OK, AT_EACCESS) == 0 &&
      gated::unshare_dependency(call, file.path, file.status))
    file = pin_own(open_file(file.path, O_PATH | O_NOFOLLOW));
  call.state().protection.repositories.note_change(call, file.path);
}

void check_attribute_change(Call& call, const Pinned& file, std::optional<mode_t> mode, bool is_slight) {
  const bool is_mild = mode || is_slight;
  if (file.path.empty() || (is_mild && call.state().protection.staging.is_open(file))) return;
  const Decision decision = call.rules().decide(file.path, Access::write);
  const auto found = file.status.st_nlink != 0 ? protection_of(call, file.path) : std::nullopt;
  if (found ? is_mild && gated::may_touch(call, file, *found, mode)
            : decision.allowed || is_own_terminal(call, file))
    return;
  if (const uid_t user = ::geteuid(); user != 0 && user != file.status.st_uid)
    throw SystemError(EPERM, "not the owner");
  throw Refusal(found ? protection_violation(file.path, Access::write, *found)
                      : file_violation(file.path, decision));
}

void check_creation(Call& call, const Entry& entry, mode_t type) {
  call.state().protection.staging.require_name_decided(entry.path);
  const auto found = protection_of(call, entry.path);
  auto violation = found ? gated::violation_for(call, entry.path, Access::write, *found)
                         : creation_refusal(call.rules(), entry.path, type);
  if ((violation || marks_git_directory(entry.name)) && entry.status()) throw SystemError(EEXIST, "create");
  // A missing parent of a writable tree may be made.
  const bool is_parent = violation && violation->obstacle == Obstacle::no_rule &&
                         (call.rules().at(entry.path).leads_to(Effect::allow, Access::write) != nullptr ||
                          is_usual_folder(call, entry.path));
  if (violation && S_ISDIR(type)) violation->grant = entry.path;
  if (!S_ISDIR(type) || !(found ? gated::may_make_folder(call, entry.path, *found) : is_parent))
    settle(entry, std::move(violation));
  gated::check_git_marker(call, entry, true);
}

void check_removal(Call& call, const Entry& entry) {
  if (const auto found = protection_of(call, entry.path)) {
    if (!may_remove(call, entry, *found))
      settle(entry, gated::violation_for(call, entry.path, Access::remove, *found));
  } else if (const Decision decision = call.rules().decide(entry.path, Access::remove); !decision.allowed) {
    settle(entry, file_violation(entry.path, decision));
  }
  // Run by root, a command could otherwise remove /dev/null, which it may write.
  if (parent_path(entry.path) == "/dev")
    settle(entry, fixed_violation(Kind::file, "delete", entry.path, {Reason::device}));
}

void check_socket_move(Call& call, const std::string& from, mode_t type, const std::string& to) {
  if (!S_ISSOCK(type) && !S_ISDIR(type)) return;
  const FileRules& sockets = call.network().sockets;
  const Place target = sockets.at(to);
  const bool opens =
      target.decide(Access::read).allowed || (S_ISDIR(type) && target.may_hold(Effect::allow, Access::read));
  if (opens && !sockets.decide(from, Access::read).allowed) refuse(to, Access::write, Reason::socket_move);
}

void check_move(Call& call, const Entry& from, const FileStatus& moved, const Entry& to) {
  check_removal(call, from);
  if (S_ISREG(moved.st_mode)) gated::require_unredacted(call, from.path, Access::remove);
  if (S_ISDIR(moved.st_mode)) gated::require_no_redacted_below(call, from.path);
  if (const Decision out = call.rules().decide(from.path, Access::remove); !out.allowed)
    settle(from, file_violation(from.path, out));
  settle(to, creation_refusal(call.rules(), to.path, moved.st_mode));
  const auto found = S_ISDIR(moved.st_mode) ? protection_of(call, to.path) : std::nullopt;
  if (found && found->kind != ProtectedPath::Kind::git_pointer &&
      !gated::may_make_folder(call, to.path, *found))
    settle(to, protection_violation(to.path, Access::write, *found));
  check_socket_move(call, from.path, moved.st_mode, to.path);
  gated::check_git_marker(call, from, false);
  gated::check_moved_tree(call, from, moved, to);
  if (!to.status()) gated::check_git_marker(call, to, true);
}

}  // namespace sbx
