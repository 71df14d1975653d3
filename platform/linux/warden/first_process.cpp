#include "platform/linux/warden/first_process.hpp"

#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <sys/wait.h>
#include <csignal>
#include <cstring>

#include <sys/ioctl.h>
#include "platform/linux/warden_descriptors.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/signal_pipe.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/posix/unix_socket.hpp"

namespace sbx {
namespace {

constexpr std::string_view ready = "l";

std::vector<sock_filter> read_filter() {
  const off_t size = status_of(warden_fd::filter).st_size;
  std::vector<sock_filter> program(static_cast<std::size_t>(size) / sizeof(sock_filter));
  // All wardens share this descriptor's offset.
  if (::pread(warden_fd::filter, program.data(), program.size() * sizeof(sock_filter), 0) != size)
    throw SystemError(EIO, "filter");
  return program;
}

/// Returns the listener for the trapped calls.
Fd install_filter(std::vector<sock_filter> instructions) {
  const sock_fprog filter{static_cast<unsigned short>(instructions.size()), instructions.data()};
  // Some kernels would otherwise slow every confined process down with a Spectre mitigation.
  constexpr unsigned long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV |
                                  SECCOMP_FILTER_FLAG_SPEC_ALLOW;
  Fd listener(::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter));
  if (listener) return listener;
  throw SystemError(
      errno, errno == EBUSY ? "another supervisor (WSL2, a container's or sbx) has the one seccomp listener"
                            : "cannot install a seccomp filter");
}

void reset_signals() {
  for (const int signal : {SIGPIPE, SIGXFSZ}) set_signal_action(signal, SIG_DFL);
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

/// A packet to the warden: the listener, or an errno of `execve` (0 for the set-up) and a message.
[[noreturn]] void fail(int socket, int error, std::string_view message) {
  send_packet(socket, std::string(1, static_cast<char>(error)).append(message));
  ::_exit(EXIT_FAILURE);
}

void prepare(const Wall* wall, int socket) {
  // A process session of its own keeps the warden, and any terminal of the user's, out of reach.
  check(::setsid(), "setsid");
  reset_signals();
  check(::close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC), "close_range");
  Fd listener;
  if (wall != nullptr) {
    check(::prctl(PR_SET_DUMPABLE, 1), "PR_SET_DUMPABLE");
    wall->raise();
    listener = install_filter(read_filter());
  }
  if (!send_packet(socket, ready, listener.get())) throw SystemError(errno, "cannot pass the listener on");
}

order::Launch await_launch(int orders) {
  const std::string line = read_all(orders);
  if (line.empty()) ::_exit(EXIT_SUCCESS);
  order::Launch launch = std::get<order::Launch>(parse_order(line));
  const std::string entering = "cannot enter " + launch.directory;
  check(::chdir(launch.directory.c_str()), entering);
  ::umask(launch.umask);
  if (launch.terminal) check(::ioctl(STDIN_FILENO, TIOCSCTTY, 0), "cannot take the terminal");
  if (launch.merge_output) check(::dup2(STDOUT_FILENO, STDERR_FILENO), "dup2");
  return launch;
}

[[noreturn]] void become_command(const Wall* wall, int socket, int orders) {
  order::Launch launch;
  try {
    prepare(wall, socket);
    launch = await_launch(orders);
  } catch (const std::exception& error) {
    fail(socket, 0, error.what());
  }
  StringArray words(launch.words);
  StringArray environment(launch.environment);
  environ = environment.get();
  ::execvp(launch.words.front().c_str(), words.get());
  const int error = errno;
  fail(socket, error, launch.words.front().substr(0, 1024) + ": " + std::strerror(error));
}

}  // namespace

FirstProcess::FirstProcess(const Wall* wall) {
  Pipe orders = make_pipe();
  auto [ours, theirs] = make_socket_pair(SOCK_SEQPACKET);
  id_ = check(::fork(), "fork");
  if (id_ == 0) {
    orders.write.close();
    become_command(wall, theirs.get(), orders.read.get());
  }
  orders_ = std::move(orders.write);
  theirs.close();
  socket_ = std::move(ours);
  auto packet = receive_packet(socket_.get());
  if (!packet || packet->bytes != ready || (wall != nullptr && !packet->fd)) {
    discard();
    throw std::runtime_error(packet ? packet->bytes.substr(1)
                                    : "the command died while it was being confined");
  }
  listener_ = std::move(packet->fd);
}

void FirstProcess::launch(const order::Launch& launch) {
  write_all(orders_.get(), order_line(launch));
  orders_.close();
}

void FirstProcess::discard() const {
  ::kill(id_, SIGKILL);
  wait_for(id_);
}

bool FirstProcess::is_waiting() const {
  siginfo_t changed{};
  return ::waitid(P_PID, static_cast<id_t>(id_), &changed, WEXITED | WSTOPPED | WNOHANG | WNOWAIT) == 0 &&
         changed.si_pid == 0;
}

std::optional<report::NotStarted> FirstProcess::failure() const {
  const auto packet = receive_packet(socket_.get(), MSG_DONTWAIT);
  if (!packet) return std::nullopt;
  return report::NotStarted{static_cast<unsigned char>(packet->bytes[0]), packet->bytes.substr(1)};
}

void drop_privileges() {
  check(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "PR_SET_NO_NEW_PRIVS");
  constexpr unsigned on_files =
      (1U << CAP_CHOWN) | (1U << CAP_DAC_OVERRIDE) | (1U << CAP_FOWNER) | (1U << CAP_FSETID);
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> sets{};
  check(::syscall(SYS_capget, &header, sets.data()), "capget");
  const unsigned kept = ::geteuid() == 0 ? sets[0].permitted & on_files : 0;
  sets = {{{kept, kept, 0}, {}}};
  check(::syscall(SYS_capset, &header, sets.data()), "capset");
  // Then no process of this user can read or write the warden's memory, nor that of its helpers.
  check(::prctl(PR_SET_DUMPABLE, 0), "PR_SET_DUMPABLE");
}

}  // namespace sbx
