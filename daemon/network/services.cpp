#include "daemon/network/byte_reader.hpp"
#include "daemon/network/proxy_connection.hpp"
#include "daemon/network/socks_handshake.hpp"
#include "platform/posix/system_error.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx {
namespace {

/// Waits until the client has sent all that `read` wants, and takes just that.
template <typename Message>
Task<Message> take_message(ProxyConnection* connection, Message (*read)(ByteReader&)) {
  for (;;) {
    std::string& unread = connection->client.unread;
    ByteReader reader(unread);
    Message message = read(reader);
    if (!reader.failed()) {
      unread.erase(0, unread.size() - reader.left());
      co_return message;
    }
    const bool more = co_await connection->receive(&connection->client);
    if (!more) throw SystemError(ECONNRESET, "the message ends early");
  }
}

Task<> serve_socks(ProxyConnection* connection) {
  const bool agreed = co_await take_message(connection, read_socks_greeting);
  co_await connection->send(&connection->client, socks_choice(agreed));
  if (!agreed) co_return;
  const SocksRequest request = co_await take_message(connection, read_socks_request);
  if (const auto* fault = std::get_if<SocksReply>(&request))
    co_return co_await connection->acknowledge(socks_reply(*fault));
  Destination destination = std::get<Destination>(request);
  SocksReply reply = SocksReply::connected;
  try {
    destination = co_await connection->permit(destination);
    co_await connection->reach(destination, false);
  } catch (const Unreached& failure) {
    reply = failure.error == ECONNREFUSED ? SocksReply::refused : SocksReply::unreachable;
    if (failure.refused) reply = SocksReply::not_allowed;
  }
  co_await connection->acknowledge(socks_reply(reply));
  if (reply == SocksReply::connected) co_await connection->tunnel(destination);
}

Task<> serve_any_proxy(std::shared_ptr<ProxyConnection> connection) {
  connection->set_deadline(ProxyConnection::time_for_a_request);
  const bool spoke = co_await connection->receive(&connection->client);
  if (!spoke) co_return;
  if (connection->client.unread.front() == socks_version) {
    co_await serve_socks(connection.get());
  } else {
    co_await serve_http(connection);
  }
}

std::string read_query(ByteReader& reader) { return std::string(reader.counted(2)); }

Task<> answer_queries(std::shared_ptr<ProxyConnection> connection) {
  for (;;) {
    connection->set_deadline(ProxyConnection::time_for_a_request);
    if (connection->client.unread.empty()) {
      const bool more = co_await connection->receive(&connection->client);
      if (!more) co_return;
    }
    const std::string query = co_await take_message(connection.get(), read_query);
    std::optional<std::string> answer = answer_query(query, connection->network()->names());
    if (!answer) co_return;
    answer->insert(answer->begin(),
                   {static_cast<char>(answer->size() >> 8U), static_cast<char>(answer->size())});
    co_await connection->send(&connection->client, std::move(*answer));
  }
}

Task<> connect_for_command(std::shared_ptr<ProxyConnection> connection, EventLoop* loop,
                           Destination destination, bool blocks, std::function<void(int)> ready) {
  // Long enough to hear a nearby refusal, and too short to hold up the caller's event loop.
  constexpr std::chrono::milliseconds time_to_fail{5};
  Timer impatience(*loop);
  int error = 0;
  try {
    destination = co_await connection->permit(destination);
    if (!blocks) impatience.start(time_to_fail, [&ready] { ready(EINPROGRESS); });
    co_await connection->reach(destination, false);
  } catch (const Unreached& failure) {
    error = failure.error;
  } catch (const std::exception&) {
    error = ECONNABORTED;
  }
  impatience.stop();
  ready(error);
  if (error != 0) co_return;
  co_await connection->await_client();
  co_await connection->tunnel(destination);
}

}  // namespace

std::shared_ptr<ServedConnection> serve_proxy(LinkOrigin origin, Fd client) {
  const auto connection = std::make_shared<ProxyConnection>(std::move(origin));
  connection->adopt(std::move(client));
  connection->start(serve_any_proxy(connection));
  return connection;
}

std::shared_ptr<ServedConnection> serve_names(LinkOrigin origin, Fd client) {
  const auto connection = std::make_shared<ProxyConnection>(std::move(origin));
  connection->adopt(std::move(client));
  connection->start(answer_queries(connection));
  return connection;
}

std::shared_ptr<ServedConnection> serve_tunnel(LinkOrigin origin, const Destination& destination, bool blocks,
                                               std::function<void(int)> ready) {
  EventLoop* loop = &origin.loop;
  const auto connection = std::make_shared<ProxyConnection>(std::move(origin));
  connection->start(connect_for_command(connection, loop, destination, blocks, std::move(ready)));
  return connection;
}

}  // namespace sbx
