// A library that is preloaded into confined programs. It lets reads skip the gate where Landlock allows them,
// and it repeats a trapped call that a signal has interrupted before the gate received it. Nothing here is
// trusted.
//
// It links to no library, so that it loads under glibc and musl alike. It includes few headers, because it
// defines the C library's functions without their types: each takes at most six words, and passes them on.

#include <asm/stat.h>
#include <asm/unistd.h>
#include <linux/fcntl.h>
#include <linux/stat.h>
#include <cerrno>
#include <cstdint>

#include "platform/linux/kernel/read_mark.hpp"

extern "C" {
long syscall(long number, ...);
void* dlsym(void* library, const char* name);
void* fdopen(int file, const char* mode);
void* fdopendir(int directory);
}

namespace {

using Word = long;
using Function = Word (*)(Word, Word, Word, Word, Word, Word);

/// This process has written a staged file.
volatile bool has_staged = false;
/// A child may have.
volatile bool has_waited = false;

Word word_of(const void* pointer) { return reinterpret_cast<Word>(pointer); }

Function next(Function& known, const char* name) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): RTLD_NEXT
  if (known == nullptr) known = reinterpret_cast<Function>(dlsym(reinterpret_cast<void*>(-1L), name));
  return known;
}

Word control(Word file, Word command) {
  const int saved = errno;
  const Word result = syscall(__NR_fcntl, file, command, 0L);
  errno = saved;
  return result;
}

void note_write(Word file) {
  if (file >= 0 && control(file, F_GETSIG) == sbx::staged_mark) has_staged = true;
}

/// Only opening one of these can wait, and so be interrupted, without a sandbox.
bool is_pipe(Word directory, Word path) {
  struct statx status{};
  const bool is_one = syscall(__NR_statx, directory, path, 0L, Word{STATX_TYPE}, &status) == 0 &&
                      (status.stx_mode & 0170000U) == 0010000U;
  errno = EINTR;
  return is_one;
}

Word clear_arguments(Word /*a*/, Word /*b*/, Word /*c*/, Word /*d*/, Word /*e*/, Word /*f*/) { return 0; }
const volatile Function clear_registers = clear_arguments;

int open_at(Word directory, Word path, Word flags, Word mode) {
  const int saved = errno;
  const bool writes = (flags & (O_ACCMODE | O_CREAT | O_TRUNC | __O_TMPFILE)) != 0;
  const bool is_marked = !writes && !has_staged && !has_waited;
  has_waited = false;
  Word file =
      syscall(__NR_openat, directory, path, flags, mode, 0L, is_marked ? path ^ Word{sbx::read_mark} : 0L);
  clear_registers(0, 0, 0, 0, 0, 0);
  // The gate reports a refusal, asks the user, or serves the file.
  for (bool again = is_marked && errno == EACCES;
       file < 0 && (again || (errno == EINTR && ((flags & O_NONBLOCK) != 0 || !is_pipe(directory, path))));
       again = false)
    file = syscall(__NR_openat, directory, path, flags, mode, 0L, 0L);
  if (writes) note_write(file);
  if (file >= 0) errno = saved;
  return static_cast<int>(file);
}

template <typename Wrap>
void* open_stream(Word path, Word flags, Wrap wrap) {
  const int file = open_at(AT_FDCWD, path, flags, 0);
  void* const stream = file < 0 ? nullptr : wrap(file);
  if (file >= 0 && stream == nullptr) syscall(__NR_close, Word{file});
  return stream;
}

bool is_plain_reading(const char* mode) {
  if (*mode != 'r') return false;
  for (++mode; *mode == 'b' || *mode == 'e';) ++mode;
  return *mode == '\0';
}

/// `cp` and `tar` skip a file whose descriptor has another identity than its name, as a redacted copy's has.
void pass_for_original(int file, Word result) {
  auto& status = *reinterpret_cast<struct stat*>(result);  // NOLINT(performance-no-int-to-ptr)
  if (status.st_nlink != 0) return;
  // No library function may be called, and the compiler must not call one for a loop.
  volatile char name[] = "/proc/self/fd/\0\0\0\0\0\0\0\0\0\0";  // NOLINT(modernize-avoid-c-arrays)
  int end = sizeof "/proc/self/fd";
  for (int rest = file; rest >= 10; rest /= 10) ++end;
  for (int rest = file; name[end] == '\0'; rest /= 10) name[end--] = static_cast<char>('0' + (rest % 10));
  constexpr int start = sizeof "/memfd:";
  char link[start + 32];  // NOLINT(modernize-avoid-c-arrays)
  const int saved = errno;
  const Word size = syscall(__NR_readlinkat, Word{AT_FDCWD}, name, link, sizeof link);
  errno = saved;
  if (size != sizeof link || link[start - 2] != ':' || link[start - 1] != sbx::copy_mark) return;
  const auto number_at = [&link](int at) {
    std::uint64_t number = 0;
    for (int i = at; i < at + 16; ++i)
      number = (number * 16) + static_cast<std::uint64_t>(link[i] - (link[i] > '9' ? 'a' - 10 : '0'));
    return number;
  };
  status.st_dev = number_at(start);
  status.st_ino = number_at(start + 16);
  status.st_nlink = 1;
}

/// A failed attempt has filled in the template, whose six letters end `suffix` bytes before its end.
bool blank_template(Word name, Word suffix) {
  char* end = reinterpret_cast<char*>(name);  // NOLINT(performance-no-int-to-ptr)
  while (*static_cast<volatile char*>(end) != '\0') ++end;
  for (volatile char* letter = end - static_cast<int>(suffix) - 6; letter != end - static_cast<int>(suffix);
       ++letter)
    *letter = 'X';
  return true;
}

bool never_waits(Word socket) { return (control(socket, F_GETFL) & O_NONBLOCK) != 0; }

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier, readability-identifier-naming)
#define EXPORTED extern "C" __attribute__((visibility("default")))

/// Calls the next library's function again while `again` holds of its `result`.
#define REPEAT(name, again)                                                    \
  EXPORTED Word sbx_##name(Word, Word, Word, Word, Word, Word) __asm__(#name); \
  namespace {                                                                  \
  Function real_##name = nullptr;                                              \
  }                                                                            \
  Word sbx_##name(Word a, Word b, Word c, Word d, Word e, Word f) {            \
    for (const int saved = errno;; errno = saved) {                            \
      const Word result = next(real_##name, #name)(a, b, c, d, e, f);          \
      const bool is_due = (again);                                             \
      if (!is_due) return result;                                              \
    }                                                                          \
  }
#define INTERRUPTED (static_cast<int>(result) == -1 && errno == EINTR)
#define NUMBER(name) REPEAT(name, INTERRUPTED)
#define POINTER(name) REPEAT(name, result == 0 && errno == EINTR)
#define STATUS(name) \
  REPEAT(name, static_cast<int>(result) == 0 && (pass_for_original(static_cast<int>(a), b), false))
#define WAIT(name) REPEAT(name, (has_waited = true, false))

// None of these fails with EINTR without a sandbox.
// clang-format off
NUMBER(mkdir) NUMBER(mkdirat) NUMBER(mknod) NUMBER(mknodat) NUMBER(mkfifo) NUMBER(mkfifoat) NUMBER(symlink)
NUMBER(symlinkat) NUMBER(link) NUMBER(linkat) NUMBER(unlink) NUMBER(unlinkat) NUMBER(rmdir) NUMBER(remove)
NUMBER(rename) NUMBER(renameat) NUMBER(renameat2) NUMBER(truncate) NUMBER(truncate64) NUMBER(ftruncate)
NUMBER(ftruncate64) NUMBER(fallocate) NUMBER(fallocate64) NUMBER(chmod) NUMBER(fchmod) NUMBER(fchmodat) NUMBER(chown)
NUMBER(fchown) NUMBER(lchown) NUMBER(fchownat) NUMBER(utime) NUMBER(utimes) NUMBER(futimes) NUMBER(lutimes)
NUMBER(futimens) NUMBER(utimensat) NUMBER(setxattr) NUMBER(lsetxattr) NUMBER(fsetxattr) NUMBER(removexattr)
NUMBER(lremovexattr) NUMBER(fremovexattr) NUMBER(execve) NUMBER(execv) NUMBER(execvp) NUMBER(execvpe) NUMBER(fexecve)
NUMBER(kill) NUMBER(killpg) NUMBER(raise) NUMBER(tgkill) NUMBER(sigqueue) NUMBER(socket) NUMBER(socketpair) NUMBER(bind)
NUMBER(listen) NUMBER(setsockopt) NUMBER(sigaction) NUMBER(setpriority) NUMBER(setrlimit) NUMBER(setrlimit64)
NUMBER(prlimit) NUMBER(prlimit64) NUMBER(sched_setaffinity) NUMBER(shmget) NUMBER(shmctl) NUMBER(semget) NUMBER(msgget)
NUMBER(shm_open) NUMBER(shm_unlink) NUMBER(scandir) NUMBER(scandir64) NUMBER(posix_openpt) NUMBER(openpty)
POINTER(tmpfile) POINTER(tmpfile64)
REPEAT(umask, static_cast<int>(result) == -EINTR || INTERRUPTED)
REPEAT(pthread_kill, static_cast<int>(result) == EINTR)
REPEAT(posix_fallocate, static_cast<int>(result) == EINTR)
REPEAT(posix_fallocate64, static_cast<int>(result) == EINTR)
REPEAT(fcntl, INTERRUPTED && static_cast<int>(b) != F_SETLKW && static_cast<int>(b) != F_OFD_SETLKW)
REPEAT(fcntl64, INTERRUPTED && static_cast<int>(b) != F_SETLKW && static_cast<int>(b) != F_OFD_SETLKW)
REPEAT(connect, INTERRUPTED && never_waits(a))
REPEAT(sendto, INTERRUPTED && never_waits(a))
REPEAT(mkstemp, INTERRUPTED && blank_template(a, 0))
REPEAT(mkstemp64, INTERRUPTED && blank_template(a, 0))
REPEAT(mkostemp, INTERRUPTED && blank_template(a, 0))
REPEAT(mkostemp64, INTERRUPTED && blank_template(a, 0))
REPEAT(mkstemps, INTERRUPTED && blank_template(a, b))
REPEAT(mkstemps64, INTERRUPTED && blank_template(a, b))
REPEAT(mkdtemp, result == 0 && errno == EINTR && blank_template(a, 0))

WAIT(wait) WAIT(waitpid) WAIT(waitid) WAIT(wait3) WAIT(wait4)
STATUS(fstat) STATUS(fstat64)
static_assert(true, "Ends the list, for clang-format.");
// clang-format on

#define OPEN(name, directory, path, flags, mode)                                     \
  EXPORTED int sbx_##name(Word, Word, Word, Word) __asm__(#name);                    \
  int sbx_##name(Word a, Word b, [[maybe_unused]] Word c, [[maybe_unused]] Word d) { \
    return open_at(directory, path, flags, mode);                                    \
  }
OPEN(open, AT_FDCWD, a, b, c)
OPEN(open64, AT_FDCWD, a, b, c)
OPEN(__open_2, AT_FDCWD, a, b, 0)
OPEN(__open64_2, AT_FDCWD, a, b, 0)
OPEN(openat, a, b, c, d)
OPEN(openat64, a, b, c, d)
OPEN(__openat_2, a, b, c, 0)
OPEN(__openat64_2, a, b, c, 0)
OPEN(creat, AT_FDCWD, a, O_CREAT | O_WRONLY | O_TRUNC, b)
OPEN(creat64, AT_FDCWD, a, O_CREAT | O_WRONLY | O_TRUNC, b)

EXPORTED void* opendir(const char* path) {
  return open_stream(word_of(path), O_RDONLY | O_NONBLOCK | O_DIRECTORY | O_CLOEXEC, fdopendir);
}

extern "C" int fileno(void* stream);

EXPORTED void* sbx_fopen(const char* path, const char* mode) __asm__("fopen");
void* sbx_fopen(const char* path, const char* mode) {
  if (is_plain_reading(mode)) {
    const bool closes = mode[1] == 'e' || (mode[1] != '\0' && mode[2] == 'e');
    return open_stream(word_of(path), closes ? O_CLOEXEC : 0,
                       [mode](int file) { return fdopen(file, mode); });
  }
  static Function real = nullptr;
  for (;;) {
    const Word result = next(real, "fopen")(word_of(path), word_of(mode), 0, 0, 0, 0);
    void* const stream = reinterpret_cast<void*>(result);  // NOLINT(performance-no-int-to-ptr)
    if (stream != nullptr) note_write(fileno(stream));
    if (stream != nullptr || errno != EINTR || is_pipe(AT_FDCWD, word_of(path))) return stream;
  }
}
EXPORTED void* sbx_fopen64(const char* path, const char* mode) __asm__("fopen64");
void* sbx_fopen64(const char* path, const char* mode) { return sbx_fopen(path, mode); }

namespace {

/// These are called in signal handlers and after `fork`, where a look-up could wait for ever on the loader's
/// lock.
__attribute__((constructor)) void look_up_early() {
  next(real_execve, "execve"), next(real_execv, "execv"), next(real_execvp, "execvp"),
      next(real_kill, "kill");
  next(real_raise, "raise"), next(real_sigaction, "sigaction"), next(real_fcntl, "fcntl"),
      next(real_fcntl64, "fcntl64");
  next(real_waitpid, "waitpid"), next(real_unlink, "unlink"), next(real_umask, "umask");
  next(real_fstat, "fstat"), next(real_fstat64, "fstat64");
}

}  // namespace
// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier, readability-identifier-naming)
