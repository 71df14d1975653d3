#include "daemon/network/http_steps.hpp"
#include "daemon/network/run_network.hpp"
#include "daemon/network/secret_swap.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/text.hpp"

namespace sbx {

namespace {

/// One message's body, without its chunks' framing, which is written anew.
template <bool IsRequest>
class Body {
 public:
  Body(ProxyConnection* connection, ProxyConnection::End* from, std::shared_ptr<HttpParser<IsRequest>> parser)
      : connection_(connection),
        from_(from),
        parser_(std::move(parser)),
        left_(parser_->is_done() ? 0 : parser_->content_length().value_or(ProxyConnection::until_the_end)) {}

  std::string bytes;  ///< Read, and not yet passed on.
  [[nodiscard]] bool is_read() const { return left_ == 0; }

  Task<> read_more() {
    while (!take_unread()) {
      const bool more = co_await connection_->receive(from_);
      if (more) continue;
      if (!parser_->need_eof()) throw SystemError(ECONNRESET, "the message ends early");
      left_ = 0;
    }
  }

  Task<> pass_on(ProxyConnection::End* to, ReplyMask mask, std::string head) {
    // A small message leaves in one packet.
    if (!is_read()) take_unread();
    for (;;) {
      std::string piece = mask.pass(std::exchange(bytes, {}));
      if (is_read()) piece += mask.finish();
      if (is_chunked_ && !piece.empty())
        piece.insert(0, hexadecimal(piece.size(), 8) + "\r\n").append("\r\n");
      if (is_chunked_ && is_read()) piece += "0\r\n\r\n";
      if (!head.empty()) piece.insert(0, std::exchange(head, {}));
      co_await connection_->send(to, std::move(piece));
      if (is_read()) co_return;
      co_await read_more();
    }
  }

 private:
  /// Returns whether it has come further.
  bool take_unread() {
    if (is_read()) return true;
    std::string& unread = from_->unread;
    std::size_t size = std::min<std::uint64_t>(unread.size(), left_);
    if (parser_->chunked()) {
      parser_->get().body() = &bytes;
      const auto measured = parser_->measure_chunks(unread);
      if (!measured) throw SystemError(EPROTO, "chunk");
      size = *measured;
      if (parser_->is_done()) left_ = 0;
    } else if (left_ -= size; size == unread.size() && bytes.empty()) {
      bytes.swap(unread);
    } else {
      bytes.append(unread, 0, size);
    }
    unread.erase(0, size);
    return size != 0;
  }

  ProxyConnection* connection_;
  ProxyConnection::End* from_;
  std::shared_ptr<HttpParser<IsRequest>> parser_;
  std::uint64_t left_;
  bool is_chunked_ = parser_->chunked() && left_ != 0;
};

RequestFacts facts_of(const HttpParser<true>& request, const RequestTarget& url) {
  const auto& header = request.get();
  const auto names_a_method = [](const auto& field) {
    return lower_case(field.name_string()).find("method") != std::string::npos;
  };
  const std::string type(header[http::field::content_type]);
  return {std::string(header.method_string()),
          url.destination,
          url.path,
          type,
          request.upgrade() || header.count(http::field::content_type) > 1 ||
              std::any_of(header.begin(), header.end(), names_a_method) ||
              (!request.is_done() && header.method() == http::verb::get),
          header.count(http::field::content_encoding) != 0};
}

Task<> judge_login(ProxyConnection* connection, HttpParser<true>* request, RequestTarget url,
                   Body<true>* body, std::string source) {
  const RequestFacts facts = facts_of(*request, url);
  auto use = use_of(facts, body->bytes, body->is_read());
  if (!use && request->get().erase(http::field::expect) != 0)
    co_await connection->send(&connection->client, "HTTP/1.1 100 Continue\r\n\r\n");
  for (; !use; use = use_of(facts, body->bytes, body->is_read())) co_await body->read_more();
  co_await connection->permit_login(std::move(*use), std::move(source));
  // A value could come back unseen in a compressed reply.
  request->get().set(http::field::accept_encoding, "identity");
  request->get().erase(http::field::sec_websocket_extensions);
}

/// A token endpoint that the catalogue names is the one place where a real value goes into a body.
Task<> swap_refresh_token(ProxyConnection* connection, HttpParser<true>* request, RequestTarget url,
                          Body<true>* body, std::optional<RunSecrets::Refresh>* refresh) {
  if (request->content_length().value_or(max_judged_body) >= max_judged_body) co_return;
  while (!body->is_read()) co_await body->read_more();
  const auto look_up = [&] {
    return connection->network()->secrets().refresh_of(url.destination, url.path, body->bytes);
  };
  *refresh = look_up();
  if (!refresh->has_value()) co_return;
  std::string source = refresh->value().secret.source;
  co_await judge_login(connection, request, url, body, std::move(source));
  // The user may have been asked, and their login renewed meanwhile.
  *refresh = look_up();
  if (!refresh->has_value()) co_return;
  body->bytes = refresh->value().body;
  request->get().content_length(body->bytes.size());
}

/// A reply that cannot be understood ends the connection, since it may hold tokens.
Task<> mask_new_tokens(ProxyConnection* connection, Body<false>* reply, RunSecrets::Refresh refresh,
                       ReplyMask* mask) {
  while (!reply->is_read() && reply->bytes.size() < max_judged_body) co_await reply->read_more();
  mask->add(refresh.secret.value, refresh.secret.placeholder);
  for (const HeldSecret& token : connection->network()->secrets().take_tokens(refresh, reply->bytes)) {
    if (reply->bytes.find(token.value) == std::string::npos) throw SystemError(EPROTO, "a token is escaped");
    mask->add(token.value, token.placeholder);
  }
}

Task<> send_request(ProxyConnection* connection, std::shared_ptr<Body<true>> body, std::string head) {
  try {
    co_await body->pass_on(&connection->server, {}, std::move(head));
  } catch (const SystemError&) {
    // The server would wait for the rest. If it was the one that stopped, its answer can still be read.
    if (connection->server.socket.is_open()) ::shutdown(connection->server.socket.native_handle(), SHUT_WR);
    throw;
  }
}

Task<> pass_frames(ProxyConnection* connection, ProxyConnection::End* from, ProxyConnection::End* to,
                   ReplyMask mask) {
  // A frame must not wait for the next because its last byte happens to begin a value.
  constexpr std::size_t least_held = 5;
  for (bool more = true; more;) {
    std::string bytes = mask.pass(std::exchange(from->unread, {}), least_held);
    co_await connection->send(to, std::move(bytes));
    more = co_await connection->receive(from);
  }
  std::string rest = mask.finish();
  co_await connection->send(to, std::move(rest));
  connection->stop_sending(to);
}

bool is_text(std::string_view type) {
  return type.starts_with("text/") || type.find("json") != std::string_view::npos ||
         type.find("xml") != std::string_view::npos;
}

}  // namespace

Task<bool> forward_securely(ProxyConnection* connection, std::shared_ptr<HttpParser<true>> request,
                            RequestTarget url) {
  connection->set_deadline(ProxyConnection::time_without_traffic, true);
  if (!connection->client.tls) url.destination = co_await connection->permit(url.destination);
  Swap swap = swap_in(request->get(), connection->network()->secrets().for_host(url.destination));
  const auto body = std::make_shared<Body<true>>(connection, &connection->client, request);
  if (!swap.source.empty()) co_await judge_login(connection, request.get(), url, body.get(), swap.source);
  std::optional<RunSecrets::Refresh> refresh;
  if (connection->network()->secrets().is_token_endpoint(url.destination, url.path))
    co_await swap_refresh_token(connection, request.get(), url, body.get(), &refresh);
  // The server may have hung up since the last request, or while the user was asked.
  if (!connection->has_secure_server()) {
    connection->leave_server();
    url.destination = co_await connection->permit(url.destination);
    co_await connection->reach(url.destination, false);
    co_await connection->secure_server(url.destination);
  }
  Task<> sending = send_request(connection, body, request_head(*request, url, std::nullopt));
  if (body->is_read()) {
    co_await std::move(sending);
  } else {
    connection->fork(std::move(sending));
  }
  const std::shared_ptr<HttpParser<false>> response =
      co_await await_response(connection, url.destination, request.get());
  const bool upgrades = response->get().result_int() == 101 && request->upgrade() && connection->is_joined();
  const bool again = request->keep_alive() && !response->need_eof() && !upgrades;
  std::string head = swap.mask.pass(response_head(*response, upgrades ? "Connection: Upgrade\r\n"
                                                             : again  ? "Connection: keep-alive\r\n"
                                                                      : "Connection: close\r\n"));
  if (upgrades) {
    co_await connection->send(&connection->client, std::move(head));
    connection->fork(pass_frames(connection, &connection->client, &connection->server, {}));
    co_await pass_frames(connection, &connection->server, &connection->client, swap.mask);
    co_return false;
  }
  if (!is_text(response->get()[http::field::content_type])) swap.mask.keep_to_long_values();
  Body<false> reply(connection, &connection->server, response);
  if (refresh) co_await mask_new_tokens(connection, &reply, *refresh, &swap.mask);
  co_await reply.pass_on(&connection->client, swap.mask, std::move(head));
  // The server may have answered before it had the whole request, whose rest is then no next request.
  const bool is_whole = body->is_read();
  if (!is_whole || !response->keep_alive()) connection->leave_server();
  if (!is_whole) co_return false;
  const bool was_sent = co_await connection->join();
  co_return again&& was_sent;
}

}  // namespace sbx
