#include "daemon/loop/channel.hpp"

#include <sys/socket.h>

#include <array>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <deque>
#include <vector>

#include "platform/posix/envelope.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/unix_socket.hpp"
#include "protocol/rpc/line_buffer.hpp"

namespace sbx {

namespace asio = boost::asio;

class Channel::State : public std::enable_shared_from_this<State> {
 public:
  State(asio::io_context& context, Fd socket, std::size_t line_limit, Handlers handlers)
      : socket_(context, socket.get()),
        drained_(context),
        lines_(line_limit),
        handlers_(std::move(handlers)) {
    set_nonblocking(socket.release());
  }

  void start() { spawn(read_lines(shared_from_this())); }

  void close() {
    boost::system::error_code ignored;
    static_cast<void>(socket_.close(ignored));
    drop_queue();
    drained_.cancel();
  }

  void send(Packet line) {
    if (!socket_.is_open()) return;
    backlog_ += line.bytes.size();
    queue_.push_back(std::move(line));
    if (writing_ || flush()) return;
    writing_ = true;
    spawn(write_queue(shared_from_this()));
  }

  [[nodiscard]] std::size_t backlog() const { return backlog_; }
  void when_drained(Callback action) { waiting_.push_back(std::move(action)); }

  void set_paused(bool paused) {
    paused_ = paused;
    if (!paused) drained_.cancel();
  }

 private:
  using Descriptor = asio::posix::stream_descriptor;
  static constexpr std::size_t stop_reading_at = std::size_t{4} << 20U;

  void spawn(asio::awaitable<void> task) {
    asio::co_spawn(socket_.get_executor(), std::move(task), [](const std::exception_ptr& failure) {
      if (failure) std::rethrow_exception(failure);
    });
  }

  auto ignoring_errors() { return asio::redirect_error(asio::use_awaitable, ignored_); }

  static asio::awaitable<void> read_lines(std::shared_ptr<State> self) {
    std::optional<RpcError> fault;
    try {
      while (self->socket_.is_open() && self->receive()) {
        while (self->dispatch_one()) {
          while (self->socket_.is_open() && (self->paused_ || self->backlog_ > stop_reading_at)) {
            self->drained_.expires_at(Clock::time_point::max());
            co_await self->drained_.async_wait(self->ignoring_errors());
          }
        }
        co_await self->socket_.async_wait(Descriptor::wait_read, self->ignoring_errors());
      }
    } catch (const RpcError& error) {
      fault = error;
    } catch (const std::exception& error) {
      fault = RpcError(Fault::internal_error, error.what());
    }
    if (self->socket_.is_open()) self->handlers_.closed(fault);
  }

  static asio::awaitable<void> write_queue(std::shared_ptr<State> self) {
    while (!self->flush()) co_await self->socket_.async_wait(Descriptor::wait_write, self->ignoring_errors());
    self->writing_ = false;
    self->drained_.cancel();
    for (const Callback& action : std::exchange(self->waiting_, {})) action();
  }

  /// False at the end of the stream.
  bool receive() {
    static std::array<char, 131072> chunk;
    const ssize_t size = ::recv(socket_.native_handle(), chunk.data(), chunk.size(), 0);
    if (size > 0) lines_.append({chunk.data(), static_cast<std::size_t>(size)});
    return size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR));
  }

  bool dispatch_one() {
    const auto line = socket_.is_open() ? lines_.next() : std::nullopt;
    if (line) handlers_.line(*line);
    return line.has_value();
  }

  /// Returns whether the queue is empty. If the peer has gone, the reader finds that out too.
  bool flush() {
    while (!queue_.empty()) {
      Packet& line = queue_.front();
      Envelope rest(&line.bytes[sent_], line.bytes.size() - sent_);
      const ssize_t size = ::sendmsg(socket_.native_handle(), rest.for_sending(line.fd.get()), MSG_NOSIGNAL);
      // With EMSGSIZE, macOS says that the peer's buffer has no room for the descriptor.
      if (size < 0 && (errno == EAGAIN || errno == EINTR || errno == EMSGSIZE)) return false;
      if (size < 0) {
        drop_queue();
        break;
      }
      line.fd.close();
      sent_ += static_cast<std::size_t>(size);
      backlog_ -= static_cast<std::size_t>(size);
      if (sent_ < line.bytes.size()) continue;
      queue_.pop_front();
      sent_ = 0;
    }
    return true;
  }

  void drop_queue() {
    queue_.clear();
    sent_ = backlog_ = 0;
  }

  Descriptor socket_;
  asio::steady_timer drained_;
  LineBuffer lines_;
  Handlers handlers_;
  std::deque<Packet> queue_;
  std::size_t sent_ = 0;  ///< Of the first line in the queue.
  std::size_t backlog_ = 0;
  bool writing_ = false;
  bool paused_ = false;
  std::vector<Callback> waiting_;
  boost::system::error_code ignored_;
};

Channel::Channel(EventLoop& loop, Fd socket, std::size_t line_limit, Handlers handlers)
    : state_(std::make_shared<State>(loop.context(), std::move(socket), line_limit, std::move(handlers))) {
  // Later, so that no handler runs before the channel's owner is whole.
  loop.post([state = state_] { state->start(); });
}

Channel::~Channel() { state_->close(); }

void Channel::send(std::string line, Fd attached) { state_->send({std::move(line), std::move(attached)}); }
std::size_t Channel::backlog() const { return state_->backlog(); }
void Channel::when_drained(Callback action) { state_->when_drained(std::move(action)); }

void Channel::set_paused(bool paused) { state_->set_paused(paused); }

}  // namespace sbx
