#include "daemon/process/attempt.hpp"

#include <sys/socket.h>
#include <sys/wait.h>
#include <algorithm>
#include <csignal>

#include "daemon/loop/log.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/unix_socket.hpp"
#include "protocol/messages/reason_words.hpp"
#include "protocol/rpc/line_buffer.hpp"

namespace sbx {

template <typename Listener, typename... Arguments>
void Attempt::tell(const Listener& listener, Arguments&&... arguments) {
  try {
    if (listener) listener(std::forward<Arguments>(arguments)...);
  } catch (...) {
    observer_.failed ? observer_.failed(std::current_exception()) : kill();
  }
}

Attempt::Attempt(EventLoop& loop, Children& children, SessionSandbox& sandbox, Streams streams)
    : children_(children), patience_(loop) {
  const int input = streams.input;
  const int master = streams.master;
  const auto pumped = [&](Stream stream) {
    if (streams.output >= 0 && stream == Stream::output) return duplicate(streams.output);
    if (master >= 0 && stream == Stream::error) return duplicate(input);
    Pipe pipe = master >= 0 ? Pipe{duplicate(master), duplicate(input)} : make_pipe();
    pumps_.at(static_cast<std::size_t>(stream))
        .emplace(loop, std::move(pipe.read), [this, stream](std::string_view bytes) {
          return !observer_.output || observer_.output(stream, bytes);
        });
    return std::move(pipe.write);
  };
  const Fd output = pumped(Stream::output);
  const Fd error = pumped(Stream::error);
  Supervisor supervisor = sandbox.start({input, output.get(), error.get()});
  supervisor_ = supervisor.process;

  const auto closed = [this](const std::optional<RpcError>& fault) {
    if (fault) log_error(std::string("a supervisor's message failed: ") + fault->what());
    if (fault && !supervisor_status_) ::kill(supervisor_, SIGKILL);
    channel_.reset();
    settle();
  };
  channel_.emplace(loop, std::move(supervisor.channel), max_reply_bytes,
                   Channel::Handlers{[this](std::string_view line) { receive(parse_report(line)); }, closed});
  connections_.emplace(loop, std::move(supervisor.connections));
  watch_connections();
  children.watch(supervisor_, [this](int status) {
    supervisor_status_ = status;
    settle();
  });
}

// The supervisor ends its tree when the channel closes.
Attempt::~Attempt() {
  if (supervisor_status_) return;
  children_.watch(supervisor_, [&children = children_](int status) {
    if (status != 0) children.end_strays([] {});
  });
}

bool Attempt::is_listening() const {
  siginfo_t ended{};
  return channel_ && !supervisor_status_ &&
         ::waitid(P_PID, static_cast<id_t>(supervisor_), &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
         ended.si_pid == 0;
}

void Attempt::send(std::string order_line) {
  if (channel_) channel_->send(std::move(order_line));
}

void Attempt::confine(std::string order_line, std::function<void(bool)> confirmed) {
  send(std::move(order_line));
  // The first order needs no confirmation, since nothing runs before it.
  if (++generation_ == 1) return;
  unconfirmed_.push_back(std::move(confirmed));
  if (gone_) return confirm();
  if (unconfirmed_.size() == 1) await_confirmation();
}

void Attempt::await_confirmation() {
  patience_.start(std::chrono::seconds(5), [this] { kill(); });
}

void Attempt::kill() {
  killed_ = true;
  if (!supervisor_status_) ::kill(supervisor_, SIGKILL);
}

void Attempt::watch_connections() {
  connections_->when_readable([this] {
    take_connections();
    if (connections_) watch_connections();
  });
}

void Attempt::take_connections() {
  while (connections_) {
    errno = 0;
    auto packet = receive_packet(connections_->fd(), MSG_DONTWAIT);
    if (!packet && errno == EAGAIN) return;
    if (!packet) return connections_.reset();
    const Handover handover = parse_handover(packet->bytes);
    // A `Bridge` keeps the socket until then.
    if (handover.ticket != 0 && handover.service != Service::tunnel)
      send(order::Release{handover.ticket, false});
    // With no descriptor to spare, the kernel has closed the connection for us.
    if (packet->fd) tell(observer_.connected, handover, std::move(packet->fd));
  }
}

void Attempt::confirm() {
  if (unconfirmed_.empty()) return;
  const auto confirmed = std::move(unconfirmed_.front());
  unconfirmed_.pop_front();
  unconfirmed_.empty() ? patience_.stop() : await_confirmation();
  if (confirmed) confirmed(!killed_);
}

void Attempt::resume_output() {
  for (auto& pump : pumps_) {
    if (pump) pump->resume();
  }
}

void Attempt::close_output(Stream stream) {
  if (auto& pump = pumps_.at(static_cast<std::size_t>(stream))) pump->close();
}

Fd Attempt::lend_output(Stream stream) {
  auto& pump = pumps_.at(static_cast<std::size_t>(stream));
  return pump ? pump->lend() : Fd();
}

void Attempt::take_back_output() {
  for (auto& pump : pumps_) {
    if (pump) pump->take_back();
  }
  if (ended_) drain_output();
}

bool Attempt::has_lent_output() const {
  return std::ranges::any_of(pumps_, [](const auto& pump) { return pump && pump->has_lent(); });
}

void Attempt::receive(Report report) {
  if (auto* refused = std::get_if<report::Refused>(&report)) {
    Violation& violation = refused->violation;
    violation.rule = in_words(violation.rule, std::exchange(violation.cause, {}));
    observer_.refused ? tell(observer_.refused, *refused) : send(order::Release{refused->ticket, false});
  }
  if (const auto* dial = std::get_if<report::Dial>(&report))
    observer_.dial ? tell(observer_.dial, *dial) : send(order::Release{dial->ticket, false, EACCES});
  if (const auto* wanted = std::get_if<report::Redaction>(&report))
    observer_.redaction ? tell(observer_.redaction, *wanted)
                        : send(order::Release{wanted->ticket, false, EACCES});
  if (const auto* abandoned = std::get_if<report::Abandoned>(&report))
    tell(observer_.abandoned, abandoned->ticket);
  if (const auto* staged = std::get_if<report::Staged>(&report)) tell(observer_.staged, *staged);
  if (const auto* held = std::get_if<report::Held>(&report)) tell(observer_.held, *held);
  if (std::holds_alternative<report::Stepped>(report)) tell(observer_.stepped);
  if (const auto* confined = std::get_if<report::Confined>(&report); confined != nullptr && !killed_) {
    confined->fully ? confirm() : kill();
  }
  if (const auto* failure = std::get_if<report::NotStarted>(&report)) end(*failure);
  if (const auto* exited = std::get_if<report::Exited>(&report)) end(*exited);
}

void Attempt::end(const Ending& ending) {
  if (std::exchange(ended_, true)) return;
  take_connections();
  drain_output();
  tell(observer_.ended, ending);
}

void Attempt::drain_output() {
  for (auto& pump : pumps_) {
    if (pump) pump->drain();
  }
}

void Attempt::settle() {
  // The exit can be seen before the last report is read.
  if (channel_ || !supervisor_status_) return;
  const auto finish = [this, alive = std::weak_ptr(alive_)] {
    if (alive.expired()) return;
    end(Lost{killed_});
    take_connections();
    drain_output();
    gone_ = true;
    while (!unconfirmed_.empty()) confirm();
    tell(observer_.gone);
  };
  if (*supervisor_status_ == 0) return finish();
  log_error("a supervisor ended with wait status " + std::to_string(*supervisor_status_));
  children_.end_strays(finish);
}

}  // namespace sbx
