#include "platform/supervisor/first_process.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "platform/posix/files.hpp"
#include "platform/posix/native.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/signal_pipe.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/posix/unix_socket.hpp"

namespace sbx {
namespace {

constexpr std::string_view ready = "l";

void reset_signals() {
  for (const int signal : {SIGPIPE, SIGXFSZ}) set_signal_action(signal, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

/// A packet to the supervisor: that it is ready, or an errno of `execve` (0 for the set-up) and a message.
[[noreturn]] void fail(int socket, int error, std::string_view message) {
  send_packet(socket, std::string(1, static_cast<char>(error)).append(message));
  ::_exit(EXIT_FAILURE);
}

Fd prepare(const FirstProcess::Confiner& confine, FirstProcess::Ties ties) {
  // A process session of its own keeps the supervisor, and any terminal of the user's, out of reach.
  check(::setsid(), "setsid");
  reset_signals();
  close_others_on_exec();
  return confine ? confine(ties) : Fd();
}

order::Launch await_launch(int orders) {
  const std::string line = read_all(orders);
  if (line.empty()) ::_exit(EXIT_SUCCESS);
  order::Launch launch = std::get<order::Launch>(parse_order(line));
  const std::string entering = "cannot enter " + launch.directory;
  check(::chdir(launch.directory.c_str()), entering);
  ::umask(static_cast<mode_t>(launch.umask));
  if (launch.terminal) check(::ioctl(STDIN_FILENO, TIOCSCTTY, 0), "cannot take the terminal");
  if (const Fd nothing(launch.no_input ? ::open("/dev/null", O_RDONLY | O_CLOEXEC) : -1); nothing)
    check(::dup2(nothing.get(), STDIN_FILENO), "dup2");
  if (launch.merge_output) check(::dup2(STDOUT_FILENO, STDERR_FILENO), "dup2");
  return launch;
}

}  // namespace

void FirstProcess::resume(Ties ties, const Fd& for_supervisor) {
  order::Launch launch;
  try {
    close_others_on_exec();
    if (!send_packet(ties.reports, ready, for_supervisor.get()))
      throw SystemError(errno, "cannot reach the supervisor");
    launch = await_launch(ties.orders);
  } catch (const std::exception& error) {
    fail(ties.reports, 0, error.what());
  }
  StringArray words(launch.words);
  StringArray environment(launch.environment);
  environ = environment.get();
  ::execvp(launch.words.front().c_str(), words.get());
  const int error = errno;
  fail(ties.reports, error, launch.words.front().substr(0, 1024) + ": " + std::strerror(error));
}

FirstProcess::FirstProcess(const Confiner& confine) {
  Pipe orders = make_pipe();
  auto [ours, theirs] = make_socket_pair(SOCK_SEQPACKET);
  id_ = check(::fork(), "fork");
  if (id_ == 0) {
    orders.write.close();
    const Ties ties{theirs.get(), orders.read.get()};
    try {
      resume(ties, prepare(confine, ties));
    } catch (const std::exception& error) {
      fail(ties.reports, 0, error.what());
    }
  }
  orders_ = std::move(orders.write);
  theirs.close();
  socket_ = std::move(ours);
  auto packet = receive_packet(socket_.get());
  if (!packet || packet->bytes != ready) {
    discard();
    throw std::runtime_error(packet ? packet->bytes.substr(1)
                                    : "the command died while it was being confined");
  }
  descriptor_ = std::move(packet->fd);
}

void move_into_group(const std::string& group, pid_t process) {
  if (!group.empty()) write_all(open_file(group + "/cgroup.procs", O_WRONLY).get(), std::to_string(process));
}

void FirstProcess::launch(const order::Launch& launch) {
  move_into_group(launch.group, id_);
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

}  // namespace sbx
