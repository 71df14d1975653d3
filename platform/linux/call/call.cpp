#include "platform/linux/call/call.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <sched.h>
#include <algorithm>
#include <array>
#include <bit>
#include <climits>
#include <csignal>
#include <cstring>
#include <ctime>
#include <optional>

#include "platform/posix/linux/procfs.hpp"
#include "platform/posix/signal_pipe.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

constexpr std::size_t smallest_page = 4096;
/// The kernel's own code for "run the handler, then restart the call or fail it, as the handler's flags say".
constexpr int restart_after_signal = 512;
constexpr int pidfd_of_thread = O_EXCL;

/// Interrupts this thread's blocking calls at intervals, for as long as it lives.
class Ticker {
 public:
  Ticker() {
    set_signal_action(SIGALRM, [](int) {});
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGALRM;
    event._sigev_un._tid = ::gettid();
    check(::timer_create(CLOCK_MONOTONIC, &event, &timer_), "timer_create");
    constexpr timespec interval{0, 25'000'000};
    constexpr itimerspec schedule{interval, interval};
    ::timer_settime(timer_, 0, &schedule, nullptr);
  }
  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;
  ~Ticker() {
    const int error = errno;
    ::timer_delete(timer_);
    errno = error;
  }

 private:
  timer_t timer_{};
};

/// Keeps a sleeping thread, or with 0 this one, on one core for as long as it lives.
class CoreHold {
 public:
  CoreHold(pid_t thread, std::size_t core) : thread_(thread) {
    CPU_SET(core, &one_);
    holds_ = ::sched_getaffinity(thread, sizeof before_, &before_) == 0 && CPU_ISSET(core, &before_) &&
             ::sched_setaffinity(thread, sizeof one_, &one_) == 0;
  }
  CoreHold(const CoreHold&) = delete;
  CoreHold& operator=(const CoreHold&) = delete;
  ~CoreHold() {
    // The user may have given it other cores meanwhile.
    if (cpu_set_t now{};
        holds_ && ::sched_getaffinity(thread_, sizeof now, &now) == 0 && CPU_EQUAL(&now, &one_))
      ::sched_setaffinity(thread_, sizeof before_, &before_);
  }

 private:
  pid_t thread_;
  cpu_set_t one_{};
  cpu_set_t before_{};
  bool holds_;
};

}  // namespace

Call::Call(GateState& state, int listener, const seccomp_notif& notification,
           std::function<void()> step_aside)
    : state_(state), listener_(listener), notification_(notification), step_aside_(std::move(step_aside)) {}

const Judgement& Call::judgement() {
  if (!judgement_) judgement_ = state_.judgement();
  return *judgement_;
}

void Call::commit(std::atomic<bool>& use) {
  use = true;
  if (state_.judgement()->generation != judgement().generation) throw Outdated();
}

std::uint64_t Call::argument(unsigned index) const { return notification_.data.args[index]; }
Name Call::name(unsigned index) const { return {AT_FDCWD, read_string(argument(index))}; }
Name Call::name_at(unsigned index) const { return {integer(index), read_string(argument(index + 1))}; }

void Call::copy_from(std::uint64_t address, void* data, std::size_t size) const {
  const iovec here{data, size};
  const iovec there{std::bit_cast<void*>(address), size};
  const ssize_t copied = ::process_vm_readv(thread(), &here, 1, &there, 1, 0);
  if (copied < 0 && errno == EPERM) {
    refuse("the caller's memory", Reason::closed_memory, EACCES);
  }
  if (copied != static_cast<ssize_t>(size)) throw SystemError(EFAULT, "process_vm_readv");
}

std::string Call::read_string(std::uint64_t address) const {
  constexpr std::size_t usual_path = 256;
  std::string text;
  std::array<char, smallest_page> chunk;
  while (text.size() < PATH_MAX) {
    // The page after the string may be unmapped.
    const std::size_t size =
        std::min(smallest_page - (address % smallest_page), text.empty() ? usual_path : smallest_page);
    copy_from(address, chunk.data(), size);
    const std::size_t length = ::strnlen(chunk.data(), size);
    text.append(chunk.data(), length);
    if (length < size && text.size() < PATH_MAX) return text;
    address += size;
  }
  throw SystemError(ENAMETOOLONG, "path");
}

std::string Call::read_bytes(std::uint64_t address, std::size_t size) const {
  std::string bytes(size, '\0');
  if (size != 0) copy_from(address, bytes.data(), size);
  return bytes;
}

void Call::write(std::uint64_t address, const void* data, std::size_t size) const {
  // This descriptor stays with the caller's memory, whereas its id could be another process's by the write.
  const Fd memory = open_file(proc_path(thread(), "mem"), O_WRONLY);
  confirm();
  if (::pwrite(memory.get(), data, size, static_cast<off_t>(address)) != static_cast<ssize_t>(size))
    throw SystemError(EFAULT, "the caller's memory");
}

std::string Call::status() const { return try_read_file(proc_path(thread(), "status")).value_or(""); }

long Call::in_proc(const std::function<long(ThreadFolder&)>& look) const {
  const long result = look(*state_.thread_folders.of(thread(), false));
  return result >= 0 ? result : look(*state_.thread_folders.of(thread(), true));
}

pid_t Call::process() const {
  // Signal 0 to a thread whose id is also its process's costs far less than reading /proc.
  if (::tgkill(thread(), thread(), 0) == 0) return thread();
  return static_cast<pid_t>(proc_field(status(), "Tgid").value_or(notification_.pid));
}

std::string Call::program() const {
  return std::string(trim(try_read_file(proc_path(process(), "comm")).value_or("")));
}

Fd Call::duplicate(int fd) const {
  Fd handle(::syscall(SYS_pidfd_open, thread(), pidfd_of_thread));
  if (!handle) handle = Fd(::syscall(SYS_pidfd_open, process(), 0));
  Fd copy(handle ? ::syscall(SYS_pidfd_getfd, handle.get(), fd, 0) : -1);
  if (!copy && (errno == EPERM || errno == ENOSYS)) {
    refuse("descriptor " + std::to_string(fd), Reason::no_descriptor_copies, EACCES);
  }
  check(copy.get(), "pidfd_getfd");
  return copy;
}

bool Call::can_duplicate() {
  // A filter refuses the call whatever its arguments, and the kernel would find fault with these.
  static const bool can = ::syscall(SYS_pidfd_getfd, -1, -1, 0) < 0 && errno == EBADF;
  return can;
}

bool Call::has_one_thread() const {
  // Like any folder, it has two links more than it has folders in it.
  FileStatus threads{};
  in_proc([&](const ThreadFolder& folder) { return ::fstatat(folder.fd.get(), "task", &threads, 0); });
  return threads.st_nlink == 3;
}

int Call::give(int fd, bool close_on_exec) const {
  // The kernel wakes the caller to take the descriptor, and then us, each on an idle core if it may. That
  // costs more than all the rest. A program with more threads could ask for its cores meanwhile.
  std::optional<CoreHold> own;
  std::optional<CoreHold> callers;
  if (has_one_thread()) {
    const auto core = static_cast<std::size_t>(::sched_getcpu());
    own.emplace(0, core);
    callers.emplace(thread(), core);
  }
  seccomp_notif_addfd request{notification_.id, 0, static_cast<unsigned>(fd), 0,
                              close_on_exec ? O_CLOEXEC : 0U};
  return check(uninterrupted([&] { return ::ioctl(listener_, SECCOMP_IOCTL_NOTIF_ADDFD, &request); }),
               "add a descriptor");
}

void Call::adopt_umask() const {
  constexpr unsigned bits = 9;
  const std::uint64_t calls = state_.umask_calls;
  const auto look = [&](ThreadFolder& folder) -> long {
    if (const std::uint64_t known = folder.umask; known >> bits == calls)
      return ::faccessat(folder.fd.get(), "status", F_OK, 0) == 0 ? static_cast<long>(known & 0777U) : -1;
    const Fd file(::openat(folder.fd.get(), "status", O_RDONLY | O_CLOEXEC));
    const std::string text = file ? read_all(file.get()) : "";
    const auto mask = proc_field(text, "Umask", 8);
    // Another thread's call may have been counted, and not have taken effect yet.
    if (mask && proc_field(text, "Threads") == 1U) folder.umask = (calls << bits) | *mask;
    return mask ? static_cast<long>(*mask) : -1;
  };
  ::umask(calls == 0 ? state_.first_umask : static_cast<mode_t>(check(in_proc(look), "umask")));
}

bool Call::is_waiting() const {
  return uninterrupted([&] { return ::ioctl(listener_, SECCOMP_IOCTL_NOTIF_ID_VALID, &notification_.id); }) ==
         0;
}

void Call::confirm() const {
  if (!is_waiting()) throw SystemError(ESRCH, "the caller is gone");
}

long Call::block_on(const std::function<long()>& blocking_call) const {
  step_aside();
  const Ticker ticker;
  for (std::uint64_t shared_before = 0;;) {
    confirm();
    const long result = blocking_call();
    if (result >= 0 || errno != EINTR) return result;
    // A trapped call sleeps through all but fatal signals, where the real one would have been woken.
    const std::string text = status();
    const auto signals = [&](const char* name) { return proc_field(text, name, 16).value_or(0); };
    const std::uint64_t unblocked = ~signals("SigBlk");
    // A signal for the whole process is meant for its first thread, if no other has taken it by the next
    // tick.
    const std::uint64_t shared = thread() == process() ? signals("ShdPnd") & unblocked : 0;
    if ((signals("SigPnd") & unblocked) != 0 || (shared & shared_before) != 0) {
      throw SystemError(restart_after_signal, "interrupted");
    }
    shared_before = shared;
  }
}

void Call::refuse(std::string target, Reason rule, int error) {
  throw Refusal(fixed_violation(Kind::system, "", std::move(target), {rule}), error);
}

}  // namespace sbx
