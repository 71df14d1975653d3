#include "daemon/network/byte_reader.hpp"
#include "daemon/network/proxy_connection.hpp"
#include "daemon/network/socks_handshake.hpp"
#include "daemon/network/ssh_messages.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/posix/unix_socket.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx {
namespace {

/// Waits until the client has sent all that `read` wants, and takes just that.
template <typename Message>
Task<Message> take_message(ProxyConnection* connection, Message (*read)(ByteReader&),
                           ProxyConnection::End* from = nullptr) {
  constexpr std::size_t longest = std::size_t{256} << 10U;
  if (from == nullptr) from = &connection->client;
  for (;;) {
    std::string& unread = from->unread;
    ByteReader reader(unread);
    Message message = read(reader);
    if (!reader.failed()) {
      unread.erase(0, unread.size() - reader.left());
      co_return message;
    }
    if (unread.size() > longest) throw SystemError(EMSGSIZE, "the message is too long");
    const bool more = co_await connection->receive(from);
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

std::string read_agent_message(ByteReader& reader) { return std::string(reader.counted(4)); }

std::string with_length(std::string message) {
  for (std::size_t size = message.size(), digit = 0; digit < 4; ++digit, size >>= 8U)
    message.insert(0, 1, static_cast<char>(size));
  return message;
}

/// Lets a command list keys, log in to an allowed host that the user knows, and sign for git.
Task<bool> may_ask_agent(ProxyConnection* connection, AgentRequest request, AgentRequest binding) {
  using enum AgentRequest::Type;
  if (request.type == other || request.type == bind || request.type == list_keys)
    co_return request.type != other;
  LoginUse use{{"SIGN", {Host{"git", {}}}}};
  if (request.type == log_in) {
    const auto host =
        connection->network()->ssh_host(request.session == binding.session ? binding.host_key : "");
    if (!host) co_return false;
    use.act = {"SSH", *host};
  }
  try {
    co_await connection->permit_login(std::move(use), "your SSH agent");
  } catch (const Unreached&) {
    co_return false;
  }
  co_return true;
}

Task<> relay_to_agent(std::shared_ptr<ProxyConnection> connection) {
  AgentRequest binding;
  for (;;) {
    connection->set_deadline(ProxyConnection::time_without_traffic);
    const std::string message = co_await take_message(connection.get(), read_agent_message);
    const AgentRequest request = read_agent_request(message);
    std::string reply = "\x05";  // Failure.
    const bool may_ask = co_await may_ask_agent(connection.get(), request, binding);
    if (may_ask) {
      co_await connection->send(&connection->server, with_length(message));
      reply = co_await take_message(connection.get(), read_agent_message, &connection->server);
    }
    if (request.type == AgentRequest::Type::bind) binding = request;
    co_await connection->send(&connection->client, with_length(std::move(reply)));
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

std::shared_ptr<ServedConnection> serve_agent(LinkOrigin origin, Fd client, const std::string& users_agent) {
  const auto connection = std::make_shared<ProxyConnection>(std::move(origin));
  Fd agent = try_connect(users_agent);
  if (!agent) return nullptr;
  connection->adopt(std::move(client));
  connection->adopt_server(std::move(agent));
  connection->start(relay_to_agent(connection));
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
