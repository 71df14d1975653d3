#include "platform/linux/gate/git_files.hpp"

#include <fcntl.h>

#include <cstdio>

#include "platform/linux/gate/file_checks.hpp"
#include "platform/posix/host_disk.hpp"
#include "policy/git/git_config.hpp"
#include "policy/git/git_exceptions.hpp"
#include "policy/path.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"

namespace sbx::gated {
namespace {

/// Nothing unless it is a regular file.
std::optional<std::string> content_of(const Entry& entry, const FileStatus& status) {
  if (!S_ISREG(status.st_mode)) return std::nullopt;
  const Fd file(check(
      ::openat(entry.directory.get(), entry.name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC),
      "open"));
  return read_all(file.get(), max_git_config_bytes + 1);
}

void write_new(const Entry& beside, const std::string& name, std::string_view content, mode_t mode) {
  const Fd file(check(
      ::openat(beside.directory.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode), "open"));
  write_all(file.get(), content);
}

/// A submodule's configuration names its work tree, which must lie in the superproject's.
bool is_submodule_tree(Call& call, const Entry& configuration, const std::string& value) {
  const std::size_t modules = configuration.path.find("/.git/modules/");
  if (modules == std::string::npos) return false;
  try {
    const LinkChain tree = follow_links(host_disk(), absolute_path(parent_path(configuration.path), value));
    const std::string& path = tree.target;
    return tree.links.empty() && is_within(parent_path(path), configuration.path.substr(0, modules)) &&
           call.rules().decide(path, Access::remove).allowed;
  } catch (const PolicyError&) {
    return false;
  }
}

}  // namespace

std::optional<Reply> replace_git_configuration(Call& call, const Entry& from, const Entry& to) {
  if (to.trailing_slash || guarded_git_file(call.rules(), to.path, Access::write) != GitFile::configuration)
    return std::nullopt;
  const auto source = from.status();
  if (!source) return Reply::error(ENOENT);
  check_removal(call, from);
  const auto present = to.status();
  const auto after = content_of(from, *source);
  const auto before = present ? content_of(to, *present) : "";
  if (!before || !after) return std::nullopt;
  if (const auto harm = harm_in_git_change(
          *before, *after, [&](const std::string& tree) {  // Once set it stays, since the folder that it
                                                           // names is guarded and another would not be.
            return lower_case(*before).find("worktree") == std::string::npos &&
                   is_submodule_tree(call, to, tree);
          })) {
    Violation violation = file_violation(to.path, call.rules().decide(to.path, Access::write));
    violation.rule += ": " + *harm;
    throw Refusal(std::move(violation));
  }
  // Never the caller's own file, to which it may still hold a descriptor or a link.
  call.confirm();
  const std::string draft(git_config_draft);
  ::unlinkat(to.directory.get(), draft.c_str(), 0);
  ::umask(0);
  write_new(to, draft, *after, (present ? *present : *source).st_mode & 0777U);
  UndoRecorder& undo = call.state().undo;
  const Entry drafted{duplicate(to.directory.get()), draft, false, child_path(parent_path(to.path), draft)};
  undo.create(drafted, [] { return 0; });
  check(undo.move(drafted, to, false,
                  [&] {
                    return ::renameat(to.directory.get(), draft.c_str(), to.directory.get(), to.name.c_str());
                  }),
        "rename");
  return Reply::of(
      undo.remove(from, true, [&] { return ::unlinkat(from.directory.get(), from.name.c_str(), 0); }));
}

Fd make_common_pointer(Call& call, const Entry& entry, mode_t mode) {
  if (entry.name != "commondir" ||
      guarded_git_file(call.rules(), entry.path, Access::write) != GitFile::common_pointer)
    return {};
  call.adopt_umask();
  call.confirm();
  write_new(entry, entry.name, "../..\n", mode);
  call.state().undo.create(entry, [] { return 0; });
  return open_file("/dev/null", O_WRONLY);
}

bool only_probes_git_configuration(Call& call, const Pinned& file, mode_t mode) {
  return S_ISREG(file.status.st_mode) &&
         ((mode ^ file.status.st_mode) & 07777U & ~static_cast<mode_t>(S_IXUSR)) == 0 &&
         guarded_git_file(call.rules(), file.path, Access::write) == GitFile::configuration;
}

}  // namespace sbx::gated
