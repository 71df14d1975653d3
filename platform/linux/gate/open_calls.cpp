#include "platform/linux/gate/open_calls.hpp"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "platform/linux/call/lookup.hpp"
#include "platform/linux/call/tree_lock.hpp"
#include "platform/linux/gate/entry_calls.hpp"
#include "platform/linux/gate/file_checks.hpp"
#include "platform/linux/gate/protected_calls.hpp"
#include "platform/linux/gate/redacted_calls.hpp"
#include "platform/posix/linux/procfs.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/files/script_line.hpp"
#include "policy/path.hpp"

namespace sbx::gated {
namespace {

/// Ours must not reach another program, nor make a terminal the warden's.
constexpr int own_flags = O_CLOEXEC | O_NOCTTY;

struct Opening {
  int flags;
  mode_t mode;
  std::uint64_t restrictions = 0;
  bool flags_in_memory = false;

  [[nodiscard]] bool has(int wanted) const { return (flags & wanted) == wanted; }
  [[nodiscard]] int access_mode() const { return flags & O_ACCMODE; }
  [[nodiscard]] bool writes() const { return access_mode() != O_RDONLY || has(O_TRUNC); }
  [[nodiscard]] Reply hand_over(Fd fd) const { return Reply::inject(std::move(fd), has(O_CLOEXEC)); }
};

bool is_device(const Pinned& file, unsigned minor_number) {
  constexpr unsigned terminal_major = 5;
  return S_ISCHR(file.status.st_mode) && file.status.st_rdev == makedev(terminal_major, minor_number);
}
bool is_controlling_terminal(const Pinned& file) { return is_device(file, 0); }
bool is_terminal_factory(const Pinned& file) { return is_device(file, 2); }

/// The errors that the kernel finds before it looks at permissions.
int type_error(const Pinned& file, const Opening& opening) {
  const mode_t type = file.status.st_mode;
  if (opening.has(O_CREAT | O_EXCL)) return EEXIST;
  if (opening.has(O_DIRECTORY) && !S_ISDIR(type)) return ENOTDIR;
  if (S_ISLNK(type)) return ELOOP;
  if (S_ISDIR(type) && (opening.writes() || opening.has(O_CREAT))) return EISDIR;
  return S_ISSOCK(type) ? ENXIO : 0;
}

bool may_continue(Call& call, const Pinned& file, const Opening& opening) {
  if (opening.flags_in_memory) return false;
  const LandlockRuleset& ruleset = call.state().ruleset;
  // With these modes in a register, the ruleset lets the call reach nothing but the usual devices.
  if (opening.access_mode() == O_WRONLY || opening.access_mode() == O_RDWR)
    return ruleset.opens_device(file.path);
  return !opening.writes() && !opening.has(O_CREAT) && call.judgement().ruleset_is_exact &&
         ruleset.covers(file.path);
}

Fd reopen(Call& call, const Pinned& file, const Opening& opening) {
  const int flags = (opening.flags & ~(O_CREAT | O_NOFOLLOW)) | own_flags;
  const auto open_handle = [&] { return ::open(file.handle().c_str(), flags); };
  const bool named_pipe = S_ISFIFO(file.status.st_mode) && !file.path.empty();
  if (named_pipe && !opening.has(O_NONBLOCK)) return Fd(call.block_on(open_handle));
  call.confirm();
  // The kernel finds the terminals' file system from the place of the device file, which a handle keeps.
  Fd opened(opening.writes() ? call.state().undo.write(file, opening.flags, open_handle) : open_handle());
  if (opened && is_terminal_factory(file)) call.state().terminals.add(opened.get());
  return opened;
}

/// It lets the lock go before the open itself, which may block.
Reply open_existing(Call& call, Pinned file, const Opening& opening, std::optional<TreeLock>& lock) {
  if (lock) lock->cover(file.path);
  if (lock && S_ISDIR(file.status.st_mode)) call.state().protection.staging.require_name_decided(file.path);
  if (const int error = type_error(file, opening); error != 0) return Reply::error(error);
  if (!opening.writes()) {
    if (S_ISREG(file.status.st_mode) && is_redacted(call, file.path))
      return opening.hand_over(open_redacted_copy(call, file, opening.flags));
    check_file(call, file, Access::read);
  } else if (Fd staged = stage_open(call, file.path, &file, opening.flags, opening.mode)) {
    return opening.hand_over(std::move(staged));
  } else {
    prepare_write(call, file);
  }
  lock.reset();
  if (may_continue(call, file, opening)) return Reply::proceed();
  if (!is_controlling_terminal(file)) return opening.hand_over(reopen(call, file, opening));
  const auto caller = process_facts(call.thread());
  Fd terminal = caller ? call.state().terminals.find(caller->terminal) : Fd();
  return terminal ? opening.hand_over(reopen(call, pin_own(std::move(terminal)), opening))
                  : Reply::error(ENXIO);
}

Reply open_nameless(Call& call, const Name& name, const Opening& opening) {
  if (opening.access_mode() == O_RDONLY || opening.has(O_CREAT)) return Reply::error(EINVAL);
  const TreeLock lock(call, name.text);
  const Pinned directory =
      Lookup(call, name, opening.restrictions).file(opening.has(O_NOFOLLOW) ? Follow::no : Follow::yes);
  lock.cover(directory.path);
  if (!S_ISDIR(directory.status.st_mode)) return Reply::error(ENOTDIR);
  check_file(call, directory, Access::write);
  call.adopt_umask();
  call.confirm();
  return opening.hand_over(Fd(::openat(directory.fd.get(), ".", opening.flags | own_flags, opening.mode)));
}

Reply open_or_create(Call& call, const Name& name, const Opening& opening) {
  constexpr int attempts = 64;
  const Follow follow = opening.has(O_NOFOLLOW) || opening.has(O_EXCL) ? Follow::no : Follow::yes;
  if (opening.has(O_DIRECTORY)) return Reply::error(EINVAL);
  if (name.text.ends_with('/'))
    return Reply::error(
        Lookup(call, name, opening.restrictions).entry().is_fixed() && opening.has(O_EXCL) ? EEXIST : EISDIR);
  for (int attempt = 0; attempt < attempts; ++attempt) {
    std::optional<TreeLock> lock(std::in_place, call, name.text);
    Lookup lookup(call, name, opening.restrictions);
    auto file = lookup.find_for_creation(follow);
    if (file && !call.state().protection.staging.is_removed(file->path))
      return open_existing(call, std::move(*file), opening, lock);
    const Entry entry = lookup.entry();
    lock->cover(entry.path);
    if (entry.trailing_slash) return Reply::error(EISDIR);
    if (is_within(entry.path, "/proc")) return Reply::error(ENOENT);
    if (Fd staged = stage_open(call, entry.path, nullptr, opening.flags, opening.mode))
      return opening.hand_over(std::move(staged));
    prepare_creation(call, *lock, entry, S_IFREG);
    // O_EXCL, so that a link which has appeared since is judged in the next round and not followed.
    Fd created(create(call, entry, S_IFREG, [&] {
      return ::openat(entry.directory.get(), entry.name.c_str(), opening.flags | O_EXCL | own_flags,
                      opening.mode);
    }));
    if (created || errno != EEXIST || opening.has(O_EXCL)) return opening.hand_over(std::move(created));
  }
  return Reply::error(EEXIST);
}

Reply open_as(Call& call, const Name& name, const Opening& opening) {
  if (opening.has(O_TMPFILE)) return open_nameless(call, name, opening);
  if (opening.has(O_CREAT)) return open_or_create(call, name, opening);
  if (!opening.flags_in_memory && !opening.writes() && surely_within_ruleset(call, name))
    return Reply::proceed();
  // A rename in the middle of the walk could lead it to a guarded file under an unguarded name.
  std::optional<TreeLock> lock;
  if (opening.writes()) lock.emplace(call, name.text);
  auto file =
      Lookup(call, name, opening.restrictions).find(opening.has(O_NOFOLLOW) ? Follow::no : Follow::yes);
  return file ? open_existing(call, std::move(*file), opening, lock) : Reply::error(ENOENT);
}

/// An O_PATH descriptor cannot be injected, and `openat2` cannot continue. One that is open for reading
/// serves the same ends. For other files the caller is told to fall back to `openat`.
Reply open_place(Call& call, const Name& name, const Opening& opening) {
  const Pinned file =
      Lookup(call, name, opening.restrictions).file(opening.has(O_NOFOLLOW) ? Follow::no : Follow::yes);
  if (opening.has(O_DIRECTORY) && !S_ISDIR(file.status.st_mode)) return Reply::error(ENOTDIR);
  const bool plain = (S_ISDIR(file.status.st_mode) || S_ISREG(file.status.st_mode)) &&
                     call.rules().decide(file.path, Access::read).allowed && !is_redacted(call, file.path);
  if (!plain) return Reply::error(ENOSYS);
  check_file(call, file, Access::read);
  Fd opened = reopen(call, file, {O_RDONLY, 0});
  return opened ? opening.hand_over(std::move(opened)) : Reply::error(ENOSYS);
}

void check_program(Call& call, const Pinned& file) {
  if (!S_ISREG(file.status.st_mode) || (file.status.st_mode & 0111U) == 0)
    throw SystemError(EACCES, "execve");
  check_file(call, file, Access::read);
  if (file.path.empty() || call.state().ruleset.covers(file.path, true)) return;
  throw Refusal(fixed_violation(Kind::file, "read", file.path, {Reason::new_program}));
}

}  // namespace

Reply open(Call& call, const Name& name, int flags, mode_t mode) {
  return open_as(call, name, {flags, mode});
}

Reply openat2(Call& call) {
  constexpr std::size_t largest = 4096;
  constexpr std::uint64_t known_flags = (std::uint64_t{O_TMPFILE & ~O_DIRECTORY} << 1U) - 1;
  constexpr std::uint64_t known_restrictions = (std::uint64_t{RESOLVE_CACHED} << 1U) - 1;
  const std::size_t size = call.argument(3);
  if (size < sizeof(open_how) || size > largest) return Reply::error(size > largest ? E2BIG : EINVAL);
  const std::string bytes = call.read_bytes(call.argument(2), size);
  open_how how{};
  bytes.copy(reinterpret_cast<char*>(&how), sizeof how);
  // What a newer kernel has added would be dropped when the gate opens the file, so it fails as on an older.
  if (bytes.find_first_not_of('\0', sizeof how) != std::string::npos) return Reply::error(E2BIG);
  if (how.flags > known_flags || how.resolve > known_restrictions) return Reply::error(EINVAL);
  // The kernel checks the structure before the name, so an empty name has it do only that.
  if (!Fd(::syscall(SYS_openat2, AT_FDCWD, "", &how, sizeof how)) && errno != ENOENT)
    return Reply::error(errno);
  const Opening opening{static_cast<int>(how.flags), static_cast<mode_t>(how.mode), how.resolve, true};
  return opening.has(O_PATH) ? open_place(call, call.name_at(0), opening)
                             : open_as(call, call.name_at(0), opening);
}

Reply execute(Call& call, Name name, int flags) {
  const Pinned file = pin_at(call, std::move(name), flags & (AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW));
  if (S_ISLNK(file.status.st_mode)) return Reply::error(ELOOP);
  check_program(call, file);
  const std::string start = try_read_file(file.handle(), script_line_bytes).value_or("");
  if (std::string interpreter = interpreter_named_by(start); !interpreter.empty()) {
    check_program(call, pin_at(call, {AT_FDCWD, std::move(interpreter)}, 0));
  }
  return Reply::proceed();
}

Reply open_terminal_peer(Call& call) {
  // As on a kernel without this request, programs then open the terminal by its name.
  if (!Call::can_duplicate()) return Reply::error(ENOSYS);
  const Fd master = call.duplicate(call.integer(0));
  const Opening opening{call.integer(2), 0};
  call.confirm();
  return opening.hand_over(Fd(::ioctl(master.get(), TIOCGPTPEER, opening.flags | own_flags)));
}

}  // namespace sbx::gated
