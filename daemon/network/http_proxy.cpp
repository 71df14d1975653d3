#include <sys/socket.h>

#include "daemon/network/http_heads.hpp"
#include "daemon/network/passage.hpp"
#include "daemon/network/run_network.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/text.hpp"

// Beast reads each header and finds where each body ends. Headers are written anew; bodies pass as they are.
namespace sbx {
namespace {

using Failure = boost::system::error_code;

/// Returns the error of a header that cannot be read.
template <bool IsRequest>
Task<Failure> read_header(Passage* passage, Passage::End* from, HttpParser<IsRequest>* parser) {
  for (;;) {
    if (const Failure failure = parser->take_header(from->unread); failure != http::error::need_more)
      co_return failure;
    const bool more = co_await passage->receive(from);
    if (!more) co_return Failure(http::error::partial_message);
  }
}

template <bool IsRequest>
Task<> pass_body(Passage* passage, Passage::End* from, Passage::End* to, HttpParser<IsRequest>* parser) {
  if (parser->is_done()) co_return;
  if (!parser->chunked())
    co_return co_await passage->pump(from, to, parser->content_length().value_or(Passage::until_the_end));
  while (!parser->is_done()) {
    const std::optional<std::size_t> size = parser->measure_chunks(from->unread);
    if (!size) throw SystemError(EPROTO, "chunk");
    if (*size == 0) {
      const bool more = co_await passage->receive(from);
      if (!more) throw SystemError(ECONNRESET, "the message ends early");
      continue;
    }
    std::string bytes = from->unread.substr(0, *size);
    from->unread.erase(0, *size);
    co_await passage->send(to, std::move(bytes));
  }
}

Task<> pass_request_body(Passage* passage, std::shared_ptr<HttpParser<true>> request) {
  try {
    co_await pass_body(passage, &passage->client, &passage->server, request.get());
  } catch (const SystemError&) {
    // The server would wait for the rest. If it was the one that stopped, its answer can still be read.
    ::shutdown(passage->server.socket.native_handle(), SHUT_WR);
    throw;
  }
}

/// Passes on the interim responses, and returns the final one's header.
Task<std::unique_ptr<HttpParser<false>>> await_response(Passage* passage, Destination destination,
                                                        bool has_no_body) {
  for (;;) {
    auto response = std::make_unique<HttpParser<false>>();
    response->skip(has_no_body);
    const Failure failure = co_await read_header(passage, &passage->server, response.get());
    if (failure)
      throw Unreached(EPROTO, destination.text() + " gave no HTTP response (" + failure.message() + ")");
    const unsigned status = response->get().result_int();
    if (status / 100 != 1 || status == 101) co_return response;
    co_await passage->send(&passage->client, response_head(*response, ""));
  }
}

/// Returns whether the client's connection can take another request.
Task<bool> forward(Passage* passage, std::shared_ptr<HttpParser<true>> request) {
  const auto& header = request->get();
  Url url = url_to_forward(*request);
  url.destination = co_await passage->permit(url.destination);
  const std::optional<Upstream> upstream = co_await passage->reach(url.destination, true);
  co_await passage->send(&passage->server, request_head(*request, url, upstream));
  if (!request->is_done()) passage->fork(pass_request_body(passage, request));

  // A client may close its sending half and still wait, but most that close have given up.
  if (passage->is_joined())
    passage->watch_client([passage] { passage->set_deadline(Passage::time_between_requests, true); });
  const auto response =
      co_await await_response(passage, url.destination, header.method() == http::verb::head);
  passage->stop_watching_client();
  if (upstream && response->get().result_int() == 407)
    throw Unreached(EACCES, "your upstream proxy did not accept its credentials");
  if (response->get().result_int() == 101 && request->upgrade() && passage->is_joined()) {
    co_await passage->send(&passage->client, response_head(*response, "Connection: Upgrade\r\n"));
    co_await passage->tunnel(std::nullopt);
    co_return false;
  }
  const bool again = request->keep_alive() && !response->need_eof();
  co_await passage->send(&passage->client, response_head(*response, again ? "Connection: keep-alive\r\n"
                                                                          : "Connection: close\r\n"));
  co_await pass_body(passage, &passage->server, &passage->client, response.get());
  // The server may have answered before it had the whole request, whose rest is then no next request.
  passage->leave_server();
  passage->set_deadline(Passage::time_for_a_request);
  if (!passage->is_joined()) ::shutdown(passage->client.socket.native_handle(), SHUT_WR);
  const bool whole = co_await passage->join();
  co_return again&& whole;
}

Task<> open_tunnel(Passage* passage, std::string target) {
  std::optional<Destination> destination = Destination::parse(target);
  if (!destination || destination->port == 0) reject_request("CONNECT takes a valid host and port");
  destination = co_await passage->permit(*destination);
  co_await passage->reach(*destination, false);
  co_await passage->acknowledge("HTTP/1.1 200 Connection established\r\n\r\n");
  co_await passage->tunnel(destination);
}

Task<bool> serve_request(Passage* passage) {
  auto request = std::make_shared<HttpParser<true>>();
  passage->set_deadline(Passage::time_for_a_request);
  const Failure failure = co_await read_header(passage, &passage->client, request.get());
  if (failure == http::error::header_limit)
    throw Rejection("431 Request Header Fields Too Large", "sbx's proxy takes headers of up to 64 KiB.");
  if (failure) reject_request(failure.message());
  if (request->get().method() != http::verb::connect) co_return co_await forward(passage, std::move(request));
  std::string target(request->get().target());
  request.reset();
  co_await open_tunnel(passage, std::move(target));
  co_return false;
}

/// Closing on unread bytes would reset the connection, and the client might never see the last answer.
Task<> hang_up(Passage* passage) {
  passage->leave_server();
  ::shutdown(passage->client.socket.native_handle(), SHUT_WR);
  passage->set_deadline(std::chrono::seconds(2));
  co_await passage->join();
  for (bool more = true; more; passage->client.unread.clear())
    more = co_await passage->receive(&passage->client);
}

}  // namespace

Task<> serve_http(std::shared_ptr<Passage> passage) {
  std::optional<Rejection> rejection;
  try {
    for (bool again = true; again;) {
      again = co_await serve_request(passage.get());
      passage->set_deadline(Passage::time_between_requests);
      if (again && passage->client.unread.empty()) again = co_await passage->receive(&passage->client);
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
    passage->leave_server();
    co_await passage->send(&passage->client,
                           std::string("HTTP/1.1 ") + rejection->status +
                               "\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: " +
                               std::to_string(body.size()) + "\r\nConnection: close\r\n\r\n" + body);
  }
  co_await hang_up(passage.get());
}

Task<unsigned> request_tunnel(Passage* passage, Destination destination, std::string authorization) {
  co_await passage->send(&passage->server, "CONNECT " + destination.text() +
                                               " HTTP/1.1\r\nHost: " + destination.text() + "\r\n" +
                                               authorization_field(authorization) + "\r\n");
  HttpParser<false> response;
  response.skip(true);
  const Failure failure = co_await read_header(passage, &passage->server, &response);
  co_return failure ? 0 : response.get().result_int();
}

}  // namespace sbx
