#include "client/sbxctl/terminal/relay.hpp"

#include <poll.h>

#include <algorithm>
#include <climits>
#include <csignal>

#include "client/sbxctl/cli/console.hpp"
#include "platform/posix/native.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/lists.hpp"
#include "policy/text.hpp"

namespace sbx::ctl {
namespace {

bool has_input() {
  FileStatus nothing{};
  return ::stat("/dev/null", &nothing) != 0 || !same_file(status_of(STDIN_FILENO), nothing);
}

RunRequest with_streams(RunRequest request) {
  request.has_input = has_input();
  request.merge_output = same_file(status_of(STDOUT_FILENO), status_of(STDERR_FILENO));
  return request;
}

/// Where that control key is among the keys, also as a terminal spells it when a program has asked for that.
std::size_t find_key(std::string_view keys, char key) {
  constexpr int last_letter = 26;
  const std::string code = std::to_string(key + (key <= last_letter ? '`' : '@'));
  return std::min({keys.find(key), keys.find("\x1b[27;5;" + code + "~"), keys.find("\x1b[" + code + ";5u")});
}

}  // namespace

Relay::Relay(Client& client, const RunRequest& request, Approver* approver,
             std::shared_ptr<SharedScreen> screen)
    : client_(client),
      approver_(approver),
      screen_(std::move(screen)),
      wants_input_(has_input()),
      signals_({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGWINCH, SIGCONT}),
      run_(client, with_streams(request)) {
  // A closed pipe is the command's to hear of, and reading a terminal from the background must not stop us.
  for (const int signal : {SIGPIPE, SIGTTIN}) set_signal_action(signal, SIG_IGN);
  if (request.terminal) terminal_.emplace();
  if (!screen_) return;
  screen_->is_taken = true;
  if (screen_->when_taken) screen_->when_taken();
}

/// A dialog must give the terminal back before that is put in order.
Relay::~Relay() { stop_asking(); }

Relay::Relay(Client& client, const Joining& job)
    : client_(client),
      approver_(nullptr),
      wants_input_(true),
      signals_({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH, SIGCONT}),
      run_(client, job.run, job.session, job.offset),
      terminal_(std::in_place),
      detach_key_(job.detach_key) {
  write_output({Stream::output, job.screen});
  run_.resize(terminal_size(), true);
}

void Relay::say(const std::string& lines) const {
  tell(lines);
  // A raw terminal does not go back to the line's start by itself.
  if (terminal_ && ::isatty(STDERR_FILENO) == 1) write_all(STDERR_FILENO, "\r");
}

bool Relay::was_sent(int signal) const { return contains(sent_, signal); }

std::optional<RunResult> Relay::finish() {
  try {
    for (;; wait()) {
      if (detached_) return std::nullopt;
      while (const auto message = client_.buffered()) {
        if (borrowed_.take(*message)) continue;
        auto event = run_.interpret(*message);
        if (auto result = event ? handle(std::move(*event)) : std::nullopt) return result;
      }
    }
  } catch (const RpcError& error) {
    if (error.fault() != Fault::disconnected) throw;
  }
  borrowed_.drain(false);
  RunResult lost;
  lost.run = run_.id();
  lost.session = run_.session();
  lost.notice =
      "The daemon died, so the command is being ended. Its work may be half done. The next run starts a new "
      "daemon.";
  lost.noteworthy = true;
  return lost;
}

std::optional<RunResult> Relay::handle(RunEvent event) {
  if (auto* output = std::get_if<Output>(&event)) {
    if (output->stream == Stream::output && !terminal_) borrowed_.count(output->bytes.size());
    show(std::move(*output));
  }
  // What the command wrote before one of these is shown before it.
  const bool retrying = std::holds_alternative<Retrying>(event);
  const bool last = retrying || std::holds_alternative<RunResult>(event);
  if (last || std::holds_alternative<Waiting>(event)) borrowed_.drain(last);
  if (std::holds_alternative<RunResult>(event)) stop_asking();
  release_output();
  if (std::holds_alternative<InputTaken>(event)) wants_input_ = !input_ended_;
  if (detach_key_) forward_keys("");
  if (const auto* waiting = std::get_if<Waiting>(&event); waiting != nullptr && approver_ == nullptr) {
    say("Waiting for the user's answer to question " + waiting->question + ": " + waiting->operation + " " +
        printable(waiting->target, 400));
  }
  if (retrying) {
    borrowed_.close();
    say("That is allowed now, so the command runs again.");
  }
  auto* result = std::get_if<RunResult>(&event);
  if (result == nullptr) return std::nullopt;
  give_back_input(result->input_consumed);
  return std::move(*result);
}

void Relay::stop_asking() {
  if (approver_ != nullptr) std::exchange(approver_, nullptr)->detach();
}

void Relay::show(Output output) {
  held_bytes_ += output.bytes.size();
  held_.push_back(std::move(output));
  release_output();
}

/// While a question is on the terminal, the command can neither paint over it nor be handed the key.
void Relay::release_output() {
  if (is_asking()) return;
  if (screen_ && std::exchange(screen_->needs_redraw, false)) run_.resize(terminal_size(), true);
  held_bytes_ = 0;
  for (const Output& output : std::exchange(held_, {})) write_output(output);
}

void Relay::wait() {
  constexpr std::size_t most_held = std::size_t{1} << 20U;
  release_output();
  if (detached_) return;
  std::vector<pollfd> sources{{held_bytes_ < most_held ? client_.fd() : -1, POLLIN, 0},
                              {signals_.fd(), POLLIN, 0},
                              {(wants_input_ || detach_key_) && !is_asking() ? STDIN_FILENO : -1, POLLIN, 0},
                              is_asking() ? pollfd{-1, 0, 0} : borrowed_.source()};
  if (approver_ != nullptr) append(sources, approver_->sources());
  if (await_events(sources, -1) < 0) return;
  if (sources[1].revents != 0) forward_signals();
  if (sources[2].revents != 0) forward_input();
  if (sources[3].revents != 0) borrowed_.pass_on();
  if (sources[0].revents != 0) client_.fill();
  if (approver_ != nullptr && !approver_->serve({sources.begin() + 4, sources.end()})) stop_asking();
}

void Relay::forward_signals() {
  for (const int signal : signals_.take()) {
    if (signal == SIGWINCH || signal == SIGCONT) {
      if (terminal_ && signal == SIGCONT) terminal_->take();
      if (terminal_) run_.resize(terminal_size());
      continue;
    }
    // A job outlives whoever looks at it.
    detached_ = detach_key_.has_value();
    if (detached_) return;
    if (!was_sent(signal)) sent_.push_back(signal);
    // Only `write_output` gives up on a reader that has stalled.
    if (asks_to_stop(signal)) borrowed_.stop_moving();
    run_.signal(signal);
  }
}

void Relay::forward_input() {
  static std::array<char, 65536> chunk;
  const ssize_t size = ::read(STDIN_FILENO, chunk.data(), chunk.size());
  if (size < 0 && (errno == EINTR || errno == EAGAIN)) return;
  if (detach_key_) {
    const std::string_view keys(chunk.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
    const std::size_t key = find_key(keys, *detach_key_);
    detached_ = detached_ || size <= 0 || key != std::string_view::npos;
    return forward_keys(keys.substr(0, key));
  }
  input_ended_ = size <= 0;
  wants_input_ = false;
  input_read_ += std::max<ssize_t>(size, 0);
  run_.write_input({chunk.data(), input_ended_ ? 0 : static_cast<std::size_t>(size)}, input_ended_);
}

/// The keyboard is read even while the job takes nothing, or the key that detaches would never be seen.
void Relay::forward_keys(std::string_view keys) {
  constexpr std::size_t most_unsent = std::size_t{512} << 10U;
  unsent_keys_ += keys.substr(0, most_unsent - unsent_keys_.size());
  if (unsent_keys_.empty() || !(wants_input_ || detached_)) return;
  wants_input_ = false;
  run_.write_input(std::exchange(unsent_keys_, {}), false);
}

/// In `while read line; do sbxctl run ...; done < file`, the loop gets what the command did not read.
void Relay::give_back_input(std::int64_t consumed) const {
  if (input_read_ > consumed) ::lseek(STDIN_FILENO, consumed - input_read_, SEEK_CUR);
}

void Relay::write_output(const Output& output) {
  constexpr int patience_after_a_signal = 2000;
  if (output.dropped != 0) say(dropped_mark(output.dropped));
  if (terminal_) terminal_->shown(output.bytes);
  const int fd = output.stream == Stream::output ? STDOUT_FILENO : STDERR_FILENO;
  bool& closed = closed_.at(static_cast<std::size_t>(output.stream));
  const auto stream = static_cast<std::size_t>(output.stream);
  std::string shown;
  std::string_view rest = output.bytes;
  if (is_screen_.at(stream)) rest = shown = filters_.at(stream).pass(output.bytes);
  if (screen_) screen_->modes.add(rest);
  while (!rest.empty() && !closed) {
    // Once told to stop, we do not wait for ever on a reader that has stalled.
    const bool stopping = std::ranges::any_of(sent_, asks_to_stop);
    pollfd writable{fd, POLLOUT, 0};
    const bool stalled = stopping && await_events({&writable, 1}, patience_after_a_signal) == 0;
    const std::size_t wanted = stopping ? std::min<std::size_t>(rest.size(), PIPE_BUF) : rest.size();
    const ssize_t size = stalled ? -1 : ::write(fd, rest.data(), wanted);
    const int error = stalled ? EPIPE : errno;
    if (size >= 0) {
      rest.remove_prefix(static_cast<std::size_t>(size));
    } else if (error == EAGAIN) {
      await_events({&writable, 1}, patience_after_a_signal);
    } else if (error != EINTR) {
      closed = true;
      // A job must not hear that the terminal of whoever looked at it has hung up.
      detached_ = detach_key_.has_value();
      if (detached_) return;
      run_.close_output(output.stream);
      const bool has_hung_up = terminal_ && error == EIO;
      if (error != EPIPE && !has_hung_up) throw SystemError(error, "cannot write the command's output");
    }
    if (!rest.empty()) forward_signals();
  }
  // The command gets SIGPIPE only once nobody holds the pipe.
  if (closed && output.stream == Stream::output) borrowed_.close();
}

}  // namespace sbx::ctl
