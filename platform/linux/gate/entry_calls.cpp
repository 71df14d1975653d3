#include "platform/linux/gate/entry_calls.hpp"

#include <fcntl.h>

#include <cstdio>

#include "platform/linux/gate/file_checks.hpp"
#include "platform/linux/gate/git_files.hpp"
#include "policy/git/git_exceptions.hpp"

namespace sbx::gated {
namespace {

void prepare_creation(Call& call, const Entry& entry, mode_t type) {
  if (entry.is_fixed()) throw SystemError(EEXIST, "create");
  check_creation(call, entry, type);
  call.adopt_umask();
  call.confirm();
}

/// The error that the kernel would give a removal that is allowed; 0 if none.
int removal_error(const Entry& entry, bool directory) {
  const auto status = entry.status();
  if (!status) return ENOENT;
  if (!S_ISDIR(status->st_mode)) return directory || entry.trailing_slash ? ENOTDIR : 0;
  if (!directory) return EISDIR;
  return list_directory(entry.directory.get(), entry.name, 1).empty() ? 0 : ENOTEMPTY;
}

std::uint64_t mount_of(const Fd& file) {
  struct statx facts{};
  check(::statx(file.get(), "", AT_EMPTY_PATH, STATX_MNT_ID, &facts), "statx");
  return facts.stx_mnt_id;
}

/// Programs copy when they get EXDEV, so it must not turn into a refusal.
void require_one_mount(const Fd& one, const Fd& other) {
  if (mount_of(one) != mount_of(other)) throw SystemError(EXDEV, "mount");
}

void check_rename(Call& call, const Entry& from, const Entry& to, unsigned flags) {
  require_one_mount(from.directory, to.directory);
  const auto moved = from.status();
  if (!moved) throw SystemError(ENOENT, "rename");
  const auto replaced = to.status();
  if (replaced && (flags & RENAME_NOREPLACE) != 0) throw SystemError(EEXIST, "rename");
  if (!replaced && (flags & RENAME_EXCHANGE) != 0) throw SystemError(ENOENT, "rename");
  check_move(call, from, *moved, to);
  if (replaced && (flags & RENAME_EXCHANGE) != 0) {
    check_move(call, to, *replaced, from);  // NOLINT(readability-suspicious-call-argument): the way back
  } else if (replaced) {
    check_removal(call, to);
  }
}

}  // namespace

Reply make_directory(Call& call, Name name, mode_t mode) {
  const TreeLock lock(call.state());
  const Entry entry = Lookup(call, std::move(name)).entry();
  prepare_creation(call, entry, S_IFDIR);
  return Reply::of(call.state().undo.create(
      entry, [&] { return ::mkdirat(entry.directory.get(), entry.name.c_str(), mode); }));
}

Reply make_node(Call& call, Name name, mode_t mode, dev_t device) {
  if (S_ISDIR(mode)) return Reply::error(EPERM);
  const TreeLock lock(call.state());
  const Entry entry = Lookup(call, std::move(name)).entry();
  prepare_creation(call, entry, S_IFREG);
  return Reply::of(call.state().undo.create(
      entry, [&] { return ::mknodat(entry.directory.get(), entry.spelt().c_str(), mode, device); }));
}

Reply make_symlink(Call& call, const std::string& target, Name name) {
  if (target.empty()) return Reply::error(ENOENT);
  const TreeLock lock(call.state());
  const Entry entry = Lookup(call, std::move(name)).entry();
  // Among submodules' git directories a link could stand in for one, and git makes one there to learn whether
  // it can. That one is made to lead where no directory can be.
  const auto is_gits_probe = [&] {
    const FileRule* guard = call.rules().at(entry.path).floats_below(Effect::deny, Access::remove);
    return guard != nullptr && guard->origin == git_guard_origin;
  };
  const bool probe = target == "testing" && is_gits_probe();
  prepare_creation(call, entry, probe ? S_IFREG : S_IFLNK);
  return Reply::of(call.state().undo.create(entry, [&] {
    return ::symlinkat(probe ? "/dev/null" : target.c_str(), entry.directory.get(), entry.spelt().c_str());
  }));
}

Reply make_link(Call& call, Name from, Name to, int flags) {
  if ((flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH)) != 0) return Reply::error(EINVAL);
  const TreeLock lock(call.state());
  const Pinned file =
      pin_at(call, std::move(from),
             (flags & AT_EMPTY_PATH) | ((flags & AT_SYMLINK_FOLLOW) != 0 ? 0 : AT_SYMLINK_NOFOLLOW));
  const Entry entry = Lookup(call, std::move(to)).entry();
  if (entry.status()) return Reply::error(EEXIST);
  if (entry.trailing_slash) return Reply::error(ENOENT);
  require_one_mount(file.fd, entry.directory);
  // The kernel links no directory, and knows which error comes first.
  if (!S_ISDIR(file.status.st_mode)) {
    // A local `git clone` tries to share the objects, and copies them where it cannot.
    if (file.path.find("/objects/") != std::string::npos &&
        call.rules().decide(file.path, Access::read).allowed &&
        !call.rules().decide(file.path, Access::write).allowed) {
      return Reply::error(EXDEV);
    }
    // The new name is writable, so the old one must be too.
    check_attribute_change(call, file);
    check_creation(call, entry, file.status.st_mode);
    if (S_ISSOCK(file.status.st_mode)) check_socket_move(call, file.path, S_IFSOCK, entry.path);
  }
  call.confirm();
  return Reply::of(call.state().undo.link(file, entry, [&] {
    return ::linkat(AT_FDCWD, file.handle().c_str(), entry.directory.get(), entry.name.c_str(),
                    AT_SYMLINK_FOLLOW);
  }));
}

Reply remove(Call& call, Name name, int flags) {
  if ((flags & ~AT_REMOVEDIR) != 0) return Reply::error(EINVAL);
  const TreeLock lock(call.state());
  const Entry entry = Lookup(call, std::move(name)).entry();
  try {
    if (!entry.is_fixed()) check_removal(call, entry);
  } catch (const Refusal&) {
    if (const int error = removal_error(entry, flags != 0); error != 0) return Reply::error(error);
    throw;
  } catch (const SystemError&) {
    if (!entry.status()) return Reply::error(ENOENT);
    throw;
  }
  call.confirm();
  return Reply::of(call.state().undo.remove(entry, flags == 0 && !entry.trailing_slash, [&] {
    return ::unlinkat(entry.directory.get(), entry.spelt().c_str(), flags);
  }));
}

Reply rename(Call& call, Name from, Name to, unsigned flags) {
  if (flags != 0 && flags != RENAME_NOREPLACE && flags != RENAME_EXCHANGE) return Reply::error(EINVAL);
  const TreeLock lock(call.state(), TreeLock::Mode::exclusive);
  const Entry source = Lookup(call, std::move(from)).entry();
  const Entry target = Lookup(call, std::move(to)).entry();
  if (auto reply =
          flags == 0 && !source.is_fixed() ? replace_git_configuration(call, source, target) : std::nullopt)
    return std::move(*reply);
  if (!source.is_fixed() && !target.is_fixed()) check_rename(call, source, target, flags);
  call.confirm();
  return Reply::of(call.state().undo.move(source, target, flags == RENAME_EXCHANGE, [&] {
    return ::renameat2(source.directory.get(), source.spelt().c_str(), target.directory.get(),
                       target.spelt().c_str(), flags);
  }));
}

}  // namespace sbx::gated
