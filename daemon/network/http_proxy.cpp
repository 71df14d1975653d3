#include <sys/socket.h>

#include "daemon/network/http_heads.hpp"
#include "daemon/network/http_steps.hpp"
#include "daemon/network/proxy_connection.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/text.hpp"

// Beast reads each header and finds where each body ends. Headers are written anew; bodies pass as they are.
namespace sbx {
namespace {

using Failure = boost::system::error_code;

template <bool IsRequest>
Task<> pass_body(ProxyConnection* connection, ProxyConnection::End* from, ProxyConnection::End* to,
                 HttpParser<IsRequest>* parser) {
  if (parser->is_done()) co_return;
  if (!parser->chunked())
    co_return co_await connection->pump(from, to,
                                        parser->content_length().value_or(ProxyConnection::until_the_end));
  while (!parser->is_done()) {
    const std::optional<std::size_t> size = parser->measure_chunks(from->unread);
    if (!size) throw SystemError(EPROTO, "chunk");
    if (*size == 0) {
      const bool more = co_await connection->receive(from);
      if (!more) throw SystemError(ECONNRESET, "the message ends early");
      continue;
    }
    std::string bytes = from->unread.substr(0, *size);
    from->unread.erase(0, *size);
    co_await connection->send(to, std::move(bytes));
  }
}

Task<> pass_request_body(ProxyConnection* connection, std::shared_ptr<HttpParser<true>> request) {
  try {
    co_await pass_body(connection, &connection->client, &connection->server, request.get());
  } catch (const SystemError&) {
    // The server would wait for the rest. If it was the one that stopped, its answer can still be read.
    ::shutdown(connection->server.socket.native_handle(), SHUT_WR);
    throw;
  }
}

/// Returns whether the client's connection can take another request.
Task<bool> forward(ProxyConnection* connection, std::shared_ptr<HttpParser<true>> request,
                   RequestTarget url) {
  url.destination = co_await connection->permit(url.destination);
  const std::optional<Upstream> upstream = co_await connection->reach(url.destination, true);
  co_await connection->send(&connection->server, request_head(*request, url, upstream));
  if (!request->is_done()) connection->fork(pass_request_body(connection, request));

  // A client may close its sending half and still wait, but most that close have given up.
  if (connection->is_joined())
    connection->watch_client(
        [connection] { connection->set_deadline(ProxyConnection::time_between_requests, true); });
  const auto response = co_await await_response(connection, url.destination, request.get());
  connection->stop_watching_client();
  if (upstream && response->get().result_int() == 407)
    throw Unreached(EACCES, "your upstream proxy did not accept its credentials");
  if (response->get().result_int() == 101 && request->upgrade() && connection->is_joined()) {
    co_await connection->send(&connection->client, response_head(*response, "Connection: Upgrade\r\n"));
    co_await connection->tunnel(std::nullopt);
    co_return false;
  }
  const bool again = request->keep_alive() && !response->need_eof();
  co_await connection->send(&connection->client, response_head(*response, again ? "Connection: keep-alive\r\n"
                                                                                : "Connection: close\r\n"));
  co_await pass_body(connection, &connection->server, &connection->client, response.get());
  // The server may have answered before it had the whole request, whose rest is then no next request.
  connection->leave_server();
  connection->set_deadline(ProxyConnection::time_for_a_request);
  if (!connection->is_joined()) ::shutdown(connection->client.socket.native_handle(), SHUT_WR);
  const bool whole = co_await connection->join();
  co_return again&& whole;
}

Task<> open_tunnel(ProxyConnection* connection, std::string target) {
  std::optional<Destination> destination = Destination::parse(target);
  if (!destination || destination->port == 0) reject_request("CONNECT takes a valid host and port");
  try {
    destination = co_await connection->permit(*destination);
  } catch (const Unreached& error) {
    // npm answers any status by trying again, for ever, while requests wait in its queue. Silence ends it.
    if (error.is_repeat) co_return;
    throw;
  }
  co_await connection->reach(*destination, false);
  co_await connection->acknowledge("HTTP/1.1 200 Connection established\r\n\r\n");
  co_await connection->tunnel(destination);
}

Task<bool> serve_request(ProxyConnection* connection, std::optional<Destination> secured) {
  auto request = std::make_shared<HttpParser<true>>();
  connection->set_deadline(ProxyConnection::time_for_a_request);
  const Failure failure = co_await read_header(connection, &connection->client, request.get());
  if (failure == http::error::header_limit)
    throw Rejection("431 Request Header Fields Too Large", "sbx's proxy takes headers of up to 64 KiB.");
  if (failure) reject_request(failure.message());
  if (secured || request->get().method() != http::verb::connect) {
    RequestTarget url = url_to_forward(*request, secured);
    const auto pass_on = url.is_secure ? forward_securely : forward;
    const bool again = co_await pass_on(connection, std::move(request), std::move(url));
    if (!secured) connection->leave_server();
    co_return again;
  }
  std::string target(request->get().target());
  request.reset();
  co_await open_tunnel(connection, std::move(target));
  co_return false;
}

/// Closing on unread bytes would reset the connection, and the client might never see the last answer.
Task<> hang_up(ProxyConnection* connection) {
  connection->leave_server();
  connection->stop_sending(&connection->client);
  connection->set_deadline(std::chrono::seconds(2));
  co_await connection->join();
  for (bool more = true; more; connection->client.unread.clear())
    more = co_await connection->receive(&connection->client);
}

}  // namespace

Task<std::unique_ptr<HttpParser<false>>> await_response(ProxyConnection* connection, Destination destination,
                                                        const HttpParser<true>* request) {
  for (;;) {
    auto response = std::make_unique<HttpParser<false>>();
    response->skip(request->get().method() == http::verb::head);
    const auto failure = co_await read_header(connection, &connection->server, response.get());
    if (failure)
      throw Unreached(EPROTO, destination.text() + " gave no HTTP response (" + failure.message() + ")");
    const unsigned status = response->get().result_int();
    if (status / 100 != 1 || status == 101) co_return response;
    // HTTP/1.0 has none. Hints are left out where they could hold a secret.
    if (request->get().version() == 10 || (connection->server.tls && status != 100)) continue;
    std::string head =
        connection->server.tls ? "HTTP/1.1 100 Continue\r\n\r\n" : response_head(*response, "");
    co_await connection->send(&connection->client, std::move(head));
  }
}

Task<> serve_http(std::shared_ptr<ProxyConnection> connection, std::optional<Destination> secured) {
  std::optional<Rejection> rejection;
  try {
    for (bool again = true; again;) {
      connection->set_deadline(ProxyConnection::time_between_requests);
      if (connection->client.unread.empty()) again = co_await connection->receive(&connection->client);
      if (again) again = co_await serve_request(connection.get(), secured);
    }
  } catch (const Rejection& error) {
    rejection = error;
  } catch (const Unreached& error) {
    rejection = error.refused ? Rejection("403 Forbidden", error.what())
                              : Rejection("502 Bad Gateway",
                                          std::string("A network failure, and no refusal by the sandbox: ") +
                                              error.what() + ".");
  }
  if (rejection) {
    const std::string body = printable(rejection->what()) + "\n";
    connection->leave_server();
    co_await connection->send(&connection->client,
                              std::string("HTTP/1.1 ") + rejection->status +
                                  "\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: " +
                                  std::to_string(body.size()) + "\r\nConnection: close\r\n\r\n" + body);
  }
  co_await hang_up(connection.get());
}

Task<unsigned> request_tunnel(ProxyConnection* connection, Destination destination,
                              std::string authorization) {
  co_await connection->send(&connection->server, "CONNECT " + destination.text() +
                                                     " HTTP/1.1\r\nHost: " + destination.text() + "\r\n" +
                                                     authorization_field(authorization) + "\r\n");
  HttpParser<false> response;
  response.skip(true);
  const Failure failure = co_await read_header(connection, &connection->server, &response);
  co_return failure ? 0 : response.get().result_int();
}

}  // namespace sbx
