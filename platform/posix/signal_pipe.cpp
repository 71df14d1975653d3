#include "platform/posix/signal_pipe.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <map>
#include "policy/text.hpp"

namespace sbx {
namespace {

std::atomic<int> write_end{-1};

void write_signal(int signal) {
  const int error = errno;
  const auto byte = static_cast<unsigned char>(signal);
  // A full pipe already holds enough to wake the reader.
  [[maybe_unused]] const ssize_t written = ::write(write_end, &byte, 1);
  errno = error;
}

}  // namespace

void set_signal_action(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  ::sigaction(signal, &action, nullptr);
}

std::optional<int> signal_named(std::string_view name) {
  static const std::map<std::string, int> names{
      {"hup", SIGHUP},   {"int", SIGINT},   {"quit", SIGQUIT}, {"kill", SIGKILL}, {"usr1", SIGUSR1},
      {"usr2", SIGUSR2}, {"term", SIGTERM}, {"cont", SIGCONT}, {"stop", SIGSTOP}, {"winch", SIGWINCH}};
  if (const auto number = parse_number<int>(name))
    return *number >= 1 && *number < NSIG ? number : std::nullopt;
  const std::string word = lower_case(name);
  const auto found = names.find(word.substr(word.starts_with("sig") ? 3 : 0));
  return found == names.end() ? std::nullopt : std::optional(found->second);
}

bool asks_to_stop(int signal) {
  return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT || signal == SIGKILL;
}

SignalPipe::SignalPipe(std::initializer_list<int> signals) : pipe_(make_pipe()) {
  set_nonblocking(pipe_.read.get());
  set_nonblocking(pipe_.write.get());
  write_end = pipe_.write.get();
  for (const int signal : signals) {
    struct sigaction old{};
    if (::sigaction(signal, nullptr, &old) != 0 || old.sa_handler == SIG_IGN) continue;
    set_signal_action(signal, write_signal);
    caught_.push_back(signal);
  }
}

SignalPipe::~SignalPipe() {
  for (const int signal : caught_) set_signal_action(signal, SIG_DFL);
}

std::vector<int> SignalPipe::take() const {
  std::array<unsigned char, 64> bytes{};
  const ssize_t count = ::read(fd(), bytes.data(), bytes.size());
  return {bytes.begin(), bytes.begin() + (count < 0 ? 0 : count)};
}

}  // namespace sbx
