#include "daemon/network/proxy_connection.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "daemon/network/client_hello.hpp"
#include "daemon/network/run_network.hpp"
#include "platform/posix/byte_mover.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/internet.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/lists.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

namespace asio = boost::asio;
using Descriptor = asio::posix::stream_descriptor;

void close(ProxyConnection::End& end) {
  end.tls.reset();
  boost::system::error_code ignored;
  static_cast<void>(end.socket.close(ignored));
}

void reset(ProxyConnection::End& end) {
  constexpr linger at_once{1, 0};
  if (end.socket.is_open())
    ::setsockopt(end.socket.native_handle(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  close(end);
}

void take_over(ProxyConnection::End& end, Fd socket) {
  // The command has made its own choice about small packets, so ours must add no delay.
  constexpr int on = 1;
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  set_nonblocking(socket.get());
  end.socket.assign(socket.get());
  socket.release();
}

Descriptor::wait_type wait_for(TlsStream::Need need) {
  return need == TlsStream::Need::room ? Descriptor::wait_write : Descriptor::wait_read;
}

}  // namespace

ProxyConnection::ProxyConnection(LinkOrigin origin)
    : client{Descriptor(origin.loop.context()), {}},
      server{Descriptor(origin.loop.context()), {}},
      origin_(std::move(origin)),
      wake_(origin_.loop.context(), Clock::time_point::max()),
      deadline_(origin_.loop) {}

void ProxyConnection::start(Task<> service) {
  asio::co_spawn(origin_.loop.context(), std::move(service),
                 [self = shared_from_this()](const std::exception_ptr& failure) {
                   if (failure) return self->abort();
                   close(self->client);
                   close(self->server);
                 });
}

void ProxyConnection::fork(Task<> task) {
  forked_ = true;
  asio::co_spawn(origin_.loop.context(), std::move(task),
                 [self = shared_from_this()](const std::exception_ptr& failure) {
                   self->forked_ = false;
                   self->fork_failed_ = failure != nullptr;
                   self->wake_.cancel();
                 });
}

/// Until something has changed that a step may be waiting for.
Task<> ProxyConnection::sleep() {
  boost::system::error_code woken;
  if (!aborted_) co_await wake_.async_wait(asio::redirect_error(asio::use_awaitable, woken));
  if (aborted_) throw SystemError(ECONNABORTED, "aborted");
}

Task<bool> ProxyConnection::join() {
  while (forked_) co_await sleep();
  co_return !fork_failed_;
}

void ProxyConnection::adopt(Fd socket) {
  take_over(client, std::move(socket));
  if (aborted_) reset(client);
  wake_.cancel();
}

Task<> ProxyConnection::await_client() {
  set_deadline(time_for_a_request);
  while (!client.socket.is_open()) co_await sleep();
}

bool ProxyConnection::is_allowed_under(const NetworkRules& rules) const {
  return std::ranges::all_of(
             permitted_, [&](const Destination& destination) { return rules.decide(destination).allowed; }) &&
         (!reached_ || permitted_.empty() || rules.decide_address(permitted_.front(), *reached_).allowed);
}

bool ProxyConnection::has_unread_request() {
  return permitted_.empty() && question_ == 0 && client.socket.is_open() &&
         bytes_waiting(client.socket.native_handle()) != 0;
}

void ProxyConnection::withdraw_question() {
  if (const auto run = origin_.network.lock()) run->withdraw(std::exchange(question_, 0));
}

void ProxyConnection::watch_client(Callback hung_up) {
  if (!client.socket.is_open()) return;
  on_hang_up_ = std::move(hung_up);
  client.socket.async_wait(
      Descriptor::wait_read, [self = shared_from_this()](const boost::system::error_code& failure) {
        char byte = 0;
        if (failure || !self->on_hang_up_) return;
        const ssize_t size = ::recv(self->client.socket.native_handle(), &byte, 1, MSG_PEEK);
        if (size == 0 || (size < 0 && errno != EAGAIN)) std::exchange(self->on_hang_up_, {})();
      });
}

void ProxyConnection::abort() {
  withdraw_question();
  aborted_ = true;
  reset(client);
  reset(server);
  wake_.cancel();
}

void ProxyConnection::wind_down() {
  set_deadline(time_for_a_request);
  winding_down_ = true;
}

void ProxyConnection::set_deadline(Clock::duration limit, bool renewed) {
  if (winding_down_) return;
  limit_ = limit;
  renewed_ = renewed;
  since_ = Clock::now();
  watch_deadline();
}

void ProxyConnection::watch_deadline() {
  deadline_.start(since_ + limit_ - Clock::now(),
                  [this] { Clock::now() < since_ + limit_ ? watch_deadline() : abort(); });
}

void ProxyConnection::count(const End* to, std::size_t bytes) {
  if (renewed_) since_ = Clock::now();
  passed_ += bytes;
  if (traffic_) (to == &server ? traffic_->sent : traffic_->received) += static_cast<std::int64_t>(bytes);
}

std::shared_ptr<RunNetwork> ProxyConnection::network() const {
  auto network = origin_.network.lock();
  if (!network || aborted_) throw SystemError(ECONNABORTED, "the run has ended");
  return network;
}

Task<bool> ProxyConnection::receive(End* from) {
  // Shared, and used only between two waits, so that an idle connection holds no buffer.
  static std::array<char, 65536> chunk;
  while (from->tls) {
    const TlsStream::Need need = from->tls->read(from->unread);
    if (need == TlsStream::Need::ended) co_return false;
    if (need != TlsStream::Need::nothing) {
      co_await from->socket.async_wait(wait_for(need), asio::use_awaitable);
      continue;
    }
    // Or a fast stream would have the loop to itself.
    co_await asio::post(origin_.loop.context(), asio::use_awaitable);
    co_return true;
  }
  for (;;) {
    co_await from->socket.async_wait(Descriptor::wait_read, asio::use_awaitable);
    const ssize_t size = ::recv(from->socket.native_handle(), chunk.data(), chunk.size(), 0);
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) continue;
    from->unread.append(chunk.data(), static_cast<std::size_t>(check(size, "recv")));
    if (const auto run = origin_.network.lock()) run->note_reading();
    co_return size != 0;
  }
}

Task<> ProxyConnection::send(End* to, std::string bytes) {
  for (std::string_view rest = bytes; !rest.empty();) {
    if (const std::size_t before = rest.size(); to->tls) {
      const TlsStream::Need need = to->tls->write(rest);
      count(to, before - rest.size());
      if (need != TlsStream::Need::nothing)
        co_await to->socket.async_wait(wait_for(need), asio::use_awaitable);
      continue;
    }
    const ssize_t size = ::send(to->socket.native_handle(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) {
      co_await to->socket.async_wait(Descriptor::wait_write, asio::use_awaitable);
      continue;
    }
    rest.remove_prefix(static_cast<std::size_t>(check(size, "send")));
    count(to, static_cast<std::size_t>(size));
  }
}

Task<> ProxyConnection::acknowledge(std::string bytes) {
  auto traffic = std::exchange(traffic_, nullptr);
  co_await send(&client, std::move(bytes));
  traffic_ = std::move(traffic);
}

Task<> ProxyConnection::pump(End* from, End* to, std::uint64_t size) {
  const bool whole_stream = size == until_the_end;
  std::string early = from->unread.substr(0, size);
  from->unread = from->unread.substr(early.size());
  from->unread.shrink_to_fit();
  size -= early.size();
  co_await send(to, std::move(early));
  for (ByteMover mover; size != 0;) {
    co_await from->socket.async_wait(Descriptor::wait_read, asio::use_awaitable);
    const auto taken = mover.fill(from->socket.native_handle(), size);
    if (taken == 0 && !whole_stream) throw SystemError(ECONNRESET, "the message ends early");
    if (taken == 0) break;
    size -= taken.value_or(0);
    count(to, taken.value_or(0));
    while (!mover.empty_into(to->socket.native_handle()))
      co_await to->socket.async_wait(Descriptor::wait_write, asio::use_awaitable);
  }
  if (whole_stream) ::shutdown(to->socket.native_handle(), SHUT_WR);
}

Task<int> ProxyConnection::try_connect(IpAddress address, std::uint16_t port, Clock::duration patience) {
  Fd socket = begin_connecting(address, port);
  if (!socket) co_return errno;
  take_over(server, std::move(socket));
  Timer limit(origin_.loop);
  limit.start(patience, [this] { close(server); });
  boost::system::error_code closed;
  co_await server.socket.async_wait(Descriptor::wait_write,
                                    asio::redirect_error(asio::use_awaitable, closed));
  const int error = server.socket.is_open() ? pending_error(server.socket.native_handle()) : ETIMEDOUT;
  if (error != 0) close(server);
  co_return error;
}

void ProxyConnection::leave_server() {
  close(server);
  server.unread.clear();
  permitted_.clear();
  reached_.reset();
  traffic_.reset();
}

void ProxyConnection::adopt_server(Fd socket) { take_over(server, std::move(socket)); }

void ProxyConnection::stop_sending(End* to) {
  if (to->tls) to->tls->say_goodbye();
  if (to->socket.is_open()) ::shutdown(to->socket.native_handle(), SHUT_WR);
}

Task<> ProxyConnection::shake_hands(End* end) {
  set_deadline(std::chrono::seconds(30));
  for (;;) {
    if (!end->tls) throw SystemError(ECONNABORTED, "aborted");
    const TlsStream::Need need = end->tls->shake_hands();
    if (need == TlsStream::Need::nothing) break;
    co_await end->socket.async_wait(wait_for(need), asio::use_awaitable);
  }
  set_deadline(time_without_traffic, true);
}

Task<> ProxyConnection::secure_server(Destination destination) {
  const std::vector<std::string> trust = network()->users_trust();
  try {
    server.tls = TlsStream::as_client(server.socket.native_handle(), destination.host, trust);
    co_await shake_hands(&server);
  } catch (const SystemError& error) {
    leave_server();
    fail(EPROTO,
         "no login goes to " + destination.text() + ", which could not be verified (" + error.what() + ")");
  }
}

bool ProxyConnection::has_secure_server() {
  try {
    return server.tls && server.tls->read(server.unread) == TlsStream::Need::input && server.unread.empty();
  } catch (const SystemError&) {
    return false;
  }
}

bool ProxyConnection::is_gits_first_try(const Destination& destination) const {
  constexpr std::size_t handshake_and_refusal = 32768;
  return !client.tls && contains(permitted_, destination) && origin_.caller.program.starts_with("git") &&
         passed_ < handshake_and_refusal;
}

Task<ClientHello> ProxyConnection::await_greeting() {
  ClientHello greeting = read_tls_greeting(client.unread);
  for (bool more = true; more && greeting.state == ClientHello::State::incomplete;
       greeting = read_tls_greeting(client.unread)) {
    if (!client.unread.empty() && renewed_) set_deadline(time_for_a_request);
    more = co_await receive(&client);
  }
  co_return greeting;
}

Task<bool> ProxyConnection::may_end_tls(Destination destination) {
  // In some protocols the server speaks first.
  const auto speaker = std::make_shared<End*>(client.unread.empty() ? nullptr : &client);
  for (End* end : {&client, &server}) {
    if (*speaker != nullptr) break;
    end->socket.async_wait(Descriptor::wait_read, [speaker, end, self = shared_from_this()](const auto&) {
      if (*speaker == nullptr) *speaker = end;
      self->wake_.cancel();
    });
  }
  while (*speaker == nullptr) co_await sleep();
  if (*speaker == &server) co_return false;
  const ClientHello greeting = co_await await_greeting();
  constexpr auto mail_and_the_like =
      std::to_array<std::uint16_t>({465, 563, 636, 853, 990, 993, 995, 5061, 5671, 6697, 8883});
  if (greeting.state != ClientHello::State::whole ||
      greeting.server_name.value_or(destination.host) != destination.host ||
      !greeting.offers_http.value_or(!contains(mail_and_the_like, destination.port)))
    co_return false;
  try {
    co_await secure_server(destination);
  } catch (const Unreached&) {
    leave_server();
  }
  if (server.tls) co_return true;
  // The client may trust it all the same, and has only a placeholder to give away.
  destination = co_await permit(destination);
  co_await reach(destination, false);
  co_return false;
}

Task<> ProxyConnection::pass_up(std::optional<Destination> destination) {
  try {
    ClientHello greeting{ClientHello::State::not_tls};
    if (destination) greeting = co_await await_greeting();
    if (greeting.state == ClientHello::State::malformed) {
      network()->refuse(
          {Kind::network, "connect", destination->text(), "a TLS greeting whose server name cannot be read"},
          origin_.caller);
      throw SystemError(EPROTO, "TLS");
    }
    // A local service is known by its port, whatever name its certificate has.
    if (greeting.server_name && !destination->host.is_local()) {
      Destination named{*greeting.server_name, destination->port};
      co_await permit(std::move(named), "the TLS server name is ");
    }
    set_deadline(time_without_traffic, true);
    co_await pump(&client, &server, until_the_end);
  } catch (const SystemError& error) {
    // A server may answer and close before it has read all. Its answer must still arrive.
    if (error.error() != EPIPE) abort();
  } catch (const std::exception&) {
    abort();
  }
}

Task<> ProxyConnection::tunnel(std::optional<Destination> destination) {
  set_deadline(time_without_traffic, true);
  bool ends_tls = destination && !network()->secrets().for_host(*destination).empty();
  if (ends_tls) ends_tls = co_await may_end_tls(*destination);
  if (ends_tls) {
    client.tls = TlsStream::as_server(client.socket.native_handle(), destination->host,
                                      std::exchange(client.unread, {}));
    co_await shake_hands(&client);
    co_return co_await serve_http(shared_from_this(), destination);
  }
  fork(pass_up(std::move(destination)));
  co_await pump(&server, &client, until_the_end);
  co_await join();
}

}  // namespace sbx
