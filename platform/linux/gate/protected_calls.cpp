#include "platform/linux/gate/protected_calls.hpp"

#include <fcntl.h>

#include "platform/linux/gate/file_checks.hpp"
#include "platform/linux/gate/redacted_calls.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/linux/procfs.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/protection/held_files.hpp"
#include "policy/catalogue/catalogue.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"

namespace sbx::gated {
namespace {

using Sort = ProtectedPath::Kind;

bool is_rewriter(const std::string& program) { return contains(catalogue().rewriters, program); }

bool is_hook_folder(const std::string& path) {
  return NameSet(catalogue().hook_folders).find(components_of(path)).has_value();
}

/// Whether the nearest repository's index names the path, or something below it. It only decides whether a
/// write is staged or refused at once, so a command may forge it.
bool is_tracked(const std::string& path, char then) {
  constexpr std::size_t largest_index = std::size_t{64} << 20U;
  const auto repository = repository_above(host_disk(), path);
  if (!repository) return false;
  const Fd index(
      ::open((repository->directory + "/index").c_str(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
  return index && S_ISREG(status_of(index.get()).st_mode) &&
         read_all(index.get(), largest_index).find(path.substr(repository->tree.size() + 1) + then) !=
             std::string::npos;
}

bool could_be_accepted(Call& call, const std::string& path, const ProtectedPath& found, bool exists) {
  const std::string program = call.program();
  const Protector& protector = call.state().protection.protector();
  switch (found.kind) {
    case Sort::project_file:
      return is_rewriter(program) || has_harmless_rule(path, program) || is_hook_folder(path) ||
             is_tracked(path, '\0');
    // A hook manager looks at a new hook as soon as it has written it, so it is asked about before.
    case Sort::git_hook:
      return program == "git" || has_harmless_rule(path, program) || (exists && is_rewriter(program));
    case Sort::git_config: return path == found.root && (!exists || protector.is_disposable(found));
    case Sort::git_pointer:
      return !is_within(protector.protection().workspace, found.holder) && (!exists || program == "git");
    case Sort::git_common:
    case Sort::git_back:
      return base_name(parent_path(found.holder)) == "worktrees" && (!exists || program == "git");
    default: return false;
  }
}

std::optional<ProtectedPath> stageable(Call& call, const std::string& path, bool exists) {
  auto found = call.state().protection.protector().find(path);
  return found && could_be_accepted(call, path, *found, exists) ? found : std::nullopt;
}

bool is_plainly_writable(Call& call, const std::string& path) {
  return call.rules().decide(path, Access::remove).allowed && !call.state().protection.protector().find(path);
}

void require_writable(const std::string& handle, int permission) {
  check(::faccessat(AT_FDCWD, handle.c_str(), permission, AT_EACCESS), "access");
}

}  // namespace

Fd stage_open(Call& call, const std::string& path, const Pinned* existing, int flags, mode_t mode) {
  if ((flags & O_ACCMODE) == O_RDONLY || (existing != nullptr && !S_ISREG(existing->status.st_mode)))
    return {};
  Staging& staging = call.state().protection.staging;
  const auto found = stageable(call, path, existing != nullptr || staging.is_removed(path));
  const bool has_secrets = is_redacted(call, path);
  if (!found && (!has_secrets || !is_plainly_writable(call, path))) return {};
  existing != nullptr ? require_writable(existing->handle(), W_OK)
                      : require_writable(parent_path(path), W_OK | X_OK);
  const bool keeps_secrets = has_secrets && existing != nullptr && (flags & O_TRUNC) == 0;
  const std::string content = keeps_secrets ? exchange_secrets(call, path, std::nullopt) : "";
  call.confirm();
  if (has_secrets) return staging.open_redacted(call, path, found, flags | O_NOCTTY, mode, content);
  return staging.open(call, path, *found, flags | O_NOCTTY, mode, (flags & O_TRUNC) == 0);
}

bool stage_link(Call& call, const Entry& entry, const std::string& target) {
  Staging& staging = call.state().protection.staging;
  const auto found =
      entry.status() && !staging.is_removed(entry.path) ? std::nullopt : stageable(call, entry.path, false);
  // Only a version of the user's could be accepted, which git checks out.
  if (!found || found->kind != Sort::project_file || call.program() != "git") return false;
  call.confirm();
  staging.put(call, entry.path, *found, {Version::Type::link, target}, 0);
  return true;
}

bool stage_removal(Call& call, const Entry& entry, bool is_folder) {
  ProtectionState& protection = call.state().protection;
  if (is_folder) return protection.staging.remove_folder_later(entry.path);
  if (protection.staging.is_removed(entry.path)) throw SystemError(ENOENT, "unlink");
  const auto found = protection.protector().find(entry.path);
  const auto status = found ? entry.status() : std::nullopt;
  if (!status) protection.staging.require_decided(entry.path);
  if (!status || S_ISDIR(status->st_mode) || protection.protector().is_disposable(*found)) return false;
  const std::string program = call.program();
  const bool may_come_back = is_rewriter(program) || is_hook_folder(entry.path);
  const bool is_staged = found->kind == Sort::git_hook ? may_come_back && program != "git"
                                                       : found->kind == Sort::project_file &&
                                                             (may_come_back || is_tracked(entry.path, '\0'));
  if (!is_staged) return false;
  require_writable(own_fd_path(entry.directory.get()), W_OK | X_OK);
  call.confirm();
  protection.staging.put(call, entry.path, *found, {}, 0);
  return true;
}

std::optional<Reply> replace_protected(Call& call, const Entry& from, const Entry& to) {
  ProtectionState& protection = call.state().protection;
  const auto found = to.trailing_slash ? std::nullopt : protection.protector().find(to.path);
  const bool has_secrets = !to.trailing_slash && is_redacted(call, to.path);
  const auto source =
      found || (has_secrets && is_plainly_writable(call, to.path)) ? from.status() : std::nullopt;
  if (!source || !S_ISREG(source->st_mode) || (found && found->kind == Sort::cache_entry))
    return std::nullopt;
  const auto present = to.status();
  if (found && found->kind != Sort::git_config &&
      !could_be_accepted(call, to.path, *found, present.has_value()))
    return std::nullopt;
  check_removal(call, from);
  require_unredacted(call, from.path, Access::remove);
  require_writable(own_fd_path(to.directory.get()), W_OK | X_OK);
  Version after = version_at(from.directory.get(), from.name);
  if (has_secrets && after.type == Version::Type::other) require_unredacted(call, to.path, Access::write);
  if (has_secrets) after.content = exchange_secrets(call, to.path, after.content);
  const auto harm =
      !found ? std::nullopt
             : harm_in({to.path, *found, version_at(to.directory.get(), to.name), after, call.program()},
                       protection.protector(), call.network());
  if (harm && harm->host) {
    Violation violation = host_violation(*harm->host, call.network().decide(*harm->host));
    violation.cause = harm->cause;
    throw Refusal(std::move(violation));
  }
  if (harm && (found->is_gits() ? !harm->installs_hooks : after.type == Version::Type::other)) {
    Violation violation = protection_violation(to.path, Access::write, *found);
    violation.cause = harm->cause;
    throw Refusal(std::move(violation));
  }
  call.confirm();
  // Never the caller's own file, to which it may still hold a descriptor or a link.
  const mode_t mode = (present && found && found->is_gits() ? *present : *source).st_mode;
  harm ? protection.staging.put(call, to.path, *found, after, mode, harm->installs_hooks)
       : protection.staging.install(to, after, mode);
  return Reply::of(call.state().undo.remove(
      from, true, [&] { return ::unlinkat(from.directory.get(), from.name.c_str(), 0); }));
}

bool may_make_folder(Call& call, const std::string& path, const ProtectedPath& found) {
  switch (found.kind) {
    case Sort::git_hook:
    case Sort::git_remote: return path == found.root;
    case Sort::git_pointer:
      return !harm_in_new_repository(found.holder, path, call.state().protection.protector());
    case Sort::project_file:
      return is_rewriter(call.program()) || leads_to_harmless_file(path) || is_hook_folder(path) ||
             is_tracked(path, '/');
    default: return false;
  }
}

bool may_touch(Call& call, const Pinned& file, const ProtectedPath& found, std::optional<mode_t> mode) {
  const mode_t changed = mode ? (*mode ^ file.status.st_mode) & 07777U : 0;
  // Tools mark the entries that they use by their times.
  if (found.kind == Sort::cache_entry) return changed == 0;
  // `git init` toggles this bit, to learn whether the file system keeps it.
  if (found.kind == Sort::git_config && changed == S_IXUSR) return true;
  const ProtectionState& protection = call.state().protection;
  // Copying and unpacking set the mode and the times of what they have just made.
  return (changed == 0 && mode) ||
         (protection.staging.has_installed(file.path) && found.kind != Sort::git_hook) ||
         (S_ISDIR(file.status.st_mode) && protection.provenance.is_made(file.path));
}

Violation violation_for(Call& call, const std::string& path, Access access, const ProtectedPath& found) {
  const bool installs_hooks = found.kind == Sort::git_hook && is_rewriter(call.program());
  // One answer then serves all the hooks.
  Violation violation = protection_violation(installs_hooks ? found.root : path, access, found);
  if (installs_hooks) violation.cause = {Reason::hooks};
  return violation;
}

}  // namespace sbx::gated
