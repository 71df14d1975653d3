#include "platform/linux/gate/attribute_calls.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/xattr.h>

#include "platform/linux/call/lookup.hpp"
#include "platform/linux/call/tree_lock.hpp"
#include "platform/linux/gate/file_checks.hpp"
#include "platform/posix/linux/procfs.hpp"
#include "platform/posix/system_error.hpp"

namespace sbx::gated {
namespace {

Pinned pin_subject(Call& call, Subject subject) {
  if (!subject.by_descriptor) return pin_at(call, std::move(subject.name), subject.flags);
  // The mode of the link in /proc shows how the descriptor was opened.
  FileStatus link{};
  const auto look = [&, entry = "fd/" + std::to_string(subject.name.directory)](const ThreadFolder& folder) {
    return ::fstatat(folder.fd.get(), entry.c_str(), &link, AT_SYMLINK_NOFOLLOW);
  };
  if (call.in_proc(look) != 0 || (link.st_mode & (S_IRUSR | S_IWUSR)) == 0)
    throw SystemError(EBADF, "descriptor");
  return pin_descriptor(call, subject.name.directory);
}

/// Devices may be written, yet who else may use them is not the command's to say.
void check_not_a_device(Call& call, const Pinned& file) {
  if (!S_ISCHR(file.status.st_mode) || ::geteuid() != 0 || call.state().terminals.has(file.status)) return;
  throw Refusal(fixed_violation(Kind::file, "write", file.path, {Reason::device}), EPERM);
}

/// `cp -p` sets a mode as an access list with nothing but the entries for owner, group and others.
std::optional<mode_t> mode_in_acl(const std::string& key, const std::string& value) {
  constexpr std::size_t header = 4;
  constexpr std::size_t entry = 8;
  if (key != "system.posix_acl_access" || value.size() != header + 3 * entry) return std::nullopt;
  mode_t mode = 0;
  for (std::size_t at = header; at < value.size(); at += entry)
    mode = mode << 3U | (static_cast<mode_t>(value[at + 2]) & 7U);
  return mode;
}

template <typename Change>
Reply change(Call& call, Subject subject, Change perform, std::optional<mode_t> mode = std::nullopt,
             bool is_slight = false) {
  // A rename is judged by listing directories, whose modes must hold still meanwhile.
  const TreeLock lock(call, "");
  const Pinned file = pin_subject(call, std::move(subject));
  lock.cover(file.path);
  check_attribute_change(call, file, mode, is_slight);
  call.confirm();
  if (S_ISDIR(file.status.st_mode) && mode && (*mode & S_IXUSR) == 0) call.state().undo.look_around();
  return Reply::of(call.state().undo.alter(file, [&] { return perform(file); }));
}

}  // namespace

Reply change_mode(Call& call, Subject subject, mode_t mode) {
  return change(
      call, std::move(subject),
      [&](const Pinned& file) {
        if (S_ISLNK(file.status.st_mode)) throw SystemError(EOPNOTSUPP, "chmod");
        check_not_a_device(call, file);
        return ::chmod(file.handle().c_str(), mode);
      },
      mode);
}

Reply change_owner(Call& call, Subject subject, unsigned first) {
  return change(
      call, std::move(subject),
      [&](const Pinned& file) {
        check_not_a_device(call, file);
        return ::fchownat(file.fd.get(), "", static_cast<uid_t>(call.argument(first)),
                          static_cast<gid_t>(call.argument(first + 1)), AT_EMPTY_PATH);
      },
      std::nullopt, true);
}

Reply change_times(Call& call, Subject subject, const Times& times) {
  if (times && (*times)[0].tv_nsec == UTIME_OMIT && (*times)[1].tv_nsec == UTIME_OMIT) return Reply::value(0);
  const auto perform = [&](const Pinned& file) {
    return ::utimensat(own_descriptors(), std::to_string(file.fd.get()).c_str(),
                       times ? times->data() : nullptr, 0);
  };
  if (times) return change(call, std::move(subject), perform, std::nullopt, true);
  const TreeLock lock(call, "");
  // Whoever may write a file may set its times to now, and the kernel's error for others is EACCES.
  const Pinned file = pin_subject(call, std::move(subject));
  lock.cover(file.path);
  if (file.status.st_uid == ::geteuid()) {
    check_attribute_change(call, file, std::nullopt, true);
  } else {
    check_file(call, file, Access::write);
  }
  call.confirm();
  return Reply::of(call.state().undo.alter(file, [&] { return perform(file); }));
}

Reply truncate(Call& call) {
  const auto length = static_cast<off_t>(call.argument(1));
  if (length < 0) return Reply::error(EINVAL);
  Name name = call.name(0);
  std::optional<TreeLock> lock(std::in_place, call, name.text);
  Pinned file = pin_at(call, std::move(name), 0);
  lock->cover(file.path);
  if (!S_ISREG(file.status.st_mode)) return Reply::error(S_ISDIR(file.status.st_mode) ? EISDIR : EINVAL);
  prepare_write(call, file);
  // The change itself may wait for a lease.
  lock.reset();
  if (rlimit limit{}; ::prlimit(call.thread(), RLIMIT_FSIZE, nullptr, &limit) == 0 &&
                      length > file.status.st_size && static_cast<rlim_t>(length) > limit.rlim_cur) {
    return Reply::error(EFBIG);
  }
  call.confirm();
  return Reply::of(
      call.state().undo.write(file, O_TRUNC, [&] { return ::truncate(file.handle().c_str(), length); }));
}

Reply reach_old_bytes(Call& call, int descriptor) {
  // Another thread could swap the descriptor after this look. Undo would then find the file changed, and say
  // so.
  if (UndoRecorder& undo = call.state().undo; undo.relies_on_appending())
    descriptor < 0 ? undo.end_appending(-1) : undo.end_appending(pin_descriptor(call, descriptor).fd.get());
  return Reply::proceed();
}

Reply set_extended_attribute(Call& call, Subject subject) {
  if (call.argument(3) > XATTR_SIZE_MAX) return Reply::error(E2BIG);
  const std::string key = call.read_string(call.argument(1));
  const std::string value = call.read_bytes(call.argument(2), call.argument(3));
  const auto perform = [&](const Pinned& file) {
    check_not_a_device(call, file);
    return ::setxattr(file.handle().c_str(), key.c_str(), value.data(), value.size(), call.integer(4));
  };
  return change(call, std::move(subject), perform, mode_in_acl(key, value));
}

Reply remove_extended_attribute(Call& call, Subject subject) {
  const std::string key = call.read_string(call.argument(1));
  return change(
      call, std::move(subject),
      [&](const Pinned& file) { return ::removexattr(file.handle().c_str(), key.c_str()); }, std::nullopt,
      key.starts_with("system.posix_acl_"));
}

Reply set_file_flags(Call& call, std::size_t size) {
  const Pinned file = Call::can_duplicate() ? pin_own(call.duplicate(call.integer(0)))
                                            : pin_subject(call, Subject::descriptor(call.integer(0)));
  if (!S_ISREG(file.status.st_mode) && !S_ISDIR(file.status.st_mode)) return Reply::error(ENOTTY);
  std::string flags = call.read_bytes(call.argument(2), size);
  flags.resize(size + sizeof(long));
  const TreeLock lock(call, file.path);
  lock.cover(file.path);
  check_attribute_change(call, file);
  call.confirm();
  const Fd opened =
      Call::can_duplicate() ? duplicate(file.fd.get()) : open_file(file.handle(), O_RDONLY | O_NONBLOCK);
  return Reply::of(::ioctl(opened.get(), static_cast<unsigned>(call.argument(1)), flags.data()));
}

Times read_timespecs(const Call& call, unsigned index) {
  return call.argument(index) == 0 ? Times() : call.read<std::array<timespec, 2>>(call.argument(index));
}

Times read_timevals(const Call& call, unsigned index) {
  if (call.argument(index) == 0) return std::nullopt;
  const auto convert = [](const timeval& time) {
    if (time.tv_usec < 0 || time.tv_usec >= 1'000'000) throw SystemError(EINVAL, "utimes");
    return timespec{time.tv_sec, time.tv_usec * 1000};
  };
  const auto times = call.read<std::array<timeval, 2>>(call.argument(index));
  return std::array{convert(times[0]), convert(times[1])};
}

Times read_seconds(const Call& call, unsigned index) {
  if (call.argument(index) == 0) return std::nullopt;
  const auto seconds = call.read<std::array<time_t, 2>>(call.argument(index));
  return std::array{timespec{seconds[0], 0}, timespec{seconds[1], 0}};
}

Subject subject_or_descriptor(const Call& call, int flags) {
  if (call.argument(1) != 0 || call.integer(0) == AT_FDCWD) return {call.name_at(0), flags};
  if (flags != 0) throw SystemError(EINVAL, "flags");
  return Subject::descriptor(call.integer(0));
}

}  // namespace sbx::gated
