#include "platform/linux/gate/entry_calls.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstdio>

#include "platform/linux/call/lookup.hpp"
#include "platform/linux/call/tree_lock.hpp"
#include "platform/linux/gate/file_checks.hpp"
#include "platform/linux/gate/protected_calls.hpp"
#include "platform/linux/gate/redacted_calls.hpp"
#include "platform/linux/gate/tree_checks.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/text.hpp"

namespace sbx::gated {
namespace {

/// Only what a later decision turns on is remembered: folders of projects, and entries of caches.
void note_made(Call& call, const Entry& entry, mode_t type) {
  ProtectionState& protection = call.state().protection;
  if (protection.protector().is_worth_remembering(entry.path, S_ISDIR(type)))
    protection.provenance.add_made(entry.directory.get(), entry.name);
  if (lower_case(entry.name) == ".git") protection.forget();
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
  // This comes first, because checking a move may already put sbx's copies in place of protected files.
  if (replaced && !S_ISDIR(replaced->st_mode)) check_removal(call, to);
  // A folder is walked, and undo may have to copy a file.
  constexpr off_t quickly_copied = 1 << 20;
  if (S_ISDIR(moved->st_mode) || std::max(moved->st_size, replaced ? replaced->st_size : 0) > quickly_copied)
    call.tree_lock->narrow(from.path, to.path);
  check_move(call, from, *moved, to);
  if (replaced && (flags & RENAME_EXCHANGE) != 0) {
    check_move(call, to, *replaced, from);  // NOLINT(readability-suspicious-call-argument): the way back
  } else if (replaced && S_ISDIR(replaced->st_mode)) {
    check_removal(call, to);
  }
}

}  // namespace

void prepare_creation(Call& call, const TreeLock& lock, const Entry& entry, mode_t type) {
  if (entry.is_fixed()) throw SystemError(EEXIST, "create");
  // Another run could else write the folder's `config` while it is being checked.
  if (marks_git_directory(entry.name) || S_ISLNK(type)) lock.require_exclusive();
  check_creation(call, entry, type);
  call.state().protection.repositories.note_change(call, entry.path);
  call.adopt_umask();
  call.confirm();
}

long create(Call& call, const Entry& entry, mode_t type, const std::function<long()>& make) {
  const long result = call.state().undo.create(entry, make);
  if (result >= 0) note_made(call, entry, type);
  return result;
}

Reply make_directory(Call& call, Name name, mode_t mode) {
  const TreeLock lock(call, name.text);
  const Entry entry = Lookup(call, std::move(name)).entry();
  lock.cover(entry.path);
  prepare_creation(call, lock, entry, S_IFDIR);
  return Reply::of(create(call, entry, S_IFDIR,
                          [&] { return ::mkdirat(entry.directory.get(), entry.name.c_str(), mode); }));
}

Reply make_node(Call& call, Name name, mode_t mode, dev_t device) {
  if (S_ISDIR(mode)) return Reply::error(EPERM);
  const TreeLock lock(call, name.text);
  const Entry entry = Lookup(call, std::move(name)).entry();
  lock.cover(entry.path);
  prepare_creation(call, lock, entry, S_IFREG);
  return Reply::of(create(call, entry, S_IFREG, [&] {
    return ::mknodat(entry.directory.get(), entry.spelt().c_str(), mode, device);
  }));
}

Reply make_symlink(Call& call, const std::string& target, Name name) {
  if (target.empty()) return Reply::error(ENOENT);
  std::optional<TreeLock> lock(std::in_place, call, name.text, TreeLock::Mode::exclusive);
  const Entry entry = Lookup(call, std::move(name)).entry();
  lock->cover(entry.path);
  if (!entry.is_fixed() && stage_link(call, entry, target)) {
    // Git looks at a link as soon as it has made it, so this cannot wait for the rest of its work.
    lock.reset();
    call.step_aside();
    call.state().protection.staging.conclude();
    return read_link(entry.directory.get(), entry.name) == target ? Reply::value(0) : Reply::error(EACCES);
  }
  prepare_creation(call, *lock, entry, S_IFLNK);
  if (!entry.status()) check_link_target(call, entry, target);
  return Reply::of(create(call, entry, S_IFLNK, [&] {
    return ::symlinkat(target.c_str(), entry.directory.get(), entry.spelt().c_str());
  }));
}

Reply make_link(Call& call, Name from, Name to, int flags) {
  if ((flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH)) != 0) return Reply::error(EINVAL);
  const TreeLock lock(call, to.text);
  Pinned file =
      pin_at(call, std::move(from),
             (flags & AT_EMPTY_PATH) | ((flags & AT_SYMLINK_FOLLOW) != 0 ? 0 : AT_SYMLINK_NOFOLLOW));
  const Entry entry = Lookup(call, std::move(to)).entry();
  lock.cover(entry.path, file.path);
  if (entry.status()) return Reply::error(EEXIST);
  if (entry.trailing_slash) return Reply::error(ENOENT);
  require_one_mount(file.fd, entry.directory);
  // The kernel links no directory, and knows which error comes first.
  if (!S_ISDIR(file.status.st_mode)) {
    // A local `git clone` and a package manager try to share files, and copy them where they cannot.
    Protector& protector = call.state().protection.protector();
    const auto found = protector.find(file.path);
    if (found ? found->kind == ProtectedPath::Kind::cache_entry
              : file.path.find("/objects/") != std::string::npos &&
                    call.rules().decide(file.path, Access::read).allowed &&
                    !call.rules().decide(file.path, Access::write).allowed)
      return Reply::error(EXDEV);
    // The new name is writable, so the old one must be too.
    check_attribute_change(call, file);
    require_unredacted(call, file.path, Access::write);
    prepare_creation(call, lock, entry, file.status.st_mode);
    if (S_ISLNK(file.status.st_mode))
      check_link_target(call, entry, read_link(file.fd.get(), "").value_or(""));
    if (!call.state().protection.protector().is_dependency(entry.path) &&
        unshare_dependency(call, file.path, file.status))
      file = pin_own(open_file(file.path, O_PATH | O_NOFOLLOW));
    call.state().protection.repositories.note_change(call, file.path);
    if (S_ISSOCK(file.status.st_mode)) check_socket_move(call, file.path, S_IFSOCK, entry.path);
  }
  call.confirm();
  Reply reply = Reply::of(call.state().undo.link(file, entry, [&] {
    return ::linkat(AT_FDCWD, file.handle().c_str(), entry.directory.get(), entry.name.c_str(),
                    AT_SYMLINK_FOLLOW);
  }));
  if (reply.result == 0) note_made(call, entry, S_IFREG);
  return reply;
}

Reply remove(Call& call, Name name, int flags) {
  if ((flags & ~AT_REMOVEDIR) != 0) return Reply::error(EINVAL);
  const TreeLock lock(call, name.text);
  const Entry entry = Lookup(call, std::move(name)).entry();
  lock.cover(entry.path);
  if (!entry.is_fixed() && (flags != 0 || !entry.trailing_slash) && stage_removal(call, entry, flags != 0))
    return Reply::value(0);
  try {
    if (!entry.is_fixed()) check_removal(call, entry);
    check_git_marker(call, entry, false);
  } catch (const Refusal&) {
    if (const int error = removal_error(entry, flags != 0); error != 0) return Reply::error(error);
    throw;
  } catch (const SystemError&) {
    if (!entry.status()) return Reply::error(ENOENT);
    throw;
  }
  call.state().protection.repositories.note_change(call, entry.path);
  call.confirm();
  if (flags != 0 && removal_error(entry, true) == 0)
    call.state().protection.provenance.drop_made(entry.directory.get(), entry.name);
  return Reply::of(call.state().undo.remove(entry, flags == 0 && !entry.trailing_slash, [&] {
    return ::unlinkat(entry.directory.get(), entry.spelt().c_str(), flags);
  }));
}

Reply rename(Call& call, Name from, Name to, unsigned flags) {
  if (flags != 0 && flags != RENAME_NOREPLACE && flags != RENAME_EXCHANGE) return Reply::error(EINVAL);
  TreeLock lock(call, from.text, TreeLock::Mode::exclusive);
  const Entry source = Lookup(call, std::move(from)).entry();
  const Entry target = Lookup(call, std::move(to)).entry();
  lock.cover(source.path, target.path);
  ProtectionState& protection = call.state().protection;
  if (!source.is_fixed() && !target.is_fixed()) {
    // Git writes its index when it is done with the work tree.
    protection.staging.require_decided(source.name == "index.lock" ? "/" : source.path);
    protection.staging.require_decided(target.path);
    const bool replaces = flags == 0 || (flags == RENAME_NOREPLACE && !target.status());
    if (auto reply = replaces ? replace_protected(call, source, target) : std::nullopt)
      return std::move(*reply);
    check_rename(call, source, target, flags);
    for (const Entry* end : {&source, &target}) protection.repositories.note_change(call, end->path);
  }
  call.confirm();
  Reply reply = Reply::of(call.state().undo.move(source, target, flags == RENAME_EXCHANGE, [&] {
    lock.widen();
    return ::renameat2(source.directory.get(), source.spelt().c_str(), target.directory.get(),
                       target.spelt().c_str(), flags);
  }));
  // What a command could move, it could also have made.
  if (reply.result == 0 && protection.protector().is_cache_entry(target.path))
    protection.provenance.add_made(target.directory.get(), target.name);
  return reply;
}

}  // namespace sbx::gated
