#pragma once

#include "daemon/network/http_heads.hpp"
#include "daemon/network/proxy_connection.hpp"

namespace sbx {

/// Returns the error of a header that cannot be read.
template <bool IsRequest>
Task<boost::system::error_code> read_header(ProxyConnection* connection, ProxyConnection::End* from,
                                            HttpParser<IsRequest>* parser) {
  for (;;) {
    if (const boost::system::error_code failure = parser->take_header(from->unread);
        failure != http::error::need_more)
      co_return failure;
    const bool more = co_await connection->receive(from);
    if (!more) co_return boost::system::error_code(http::error::partial_message);
  }
}

/// Passes on the interim responses, and returns the final one's header.
Task<std::unique_ptr<HttpParser<false>>> await_response(ProxyConnection* connection, Destination destination,
                                                        const HttpParser<true>* request);

/// Sends a request on over TLS, with the real values for its placeholders. Returns whether the client's
/// connection can take another.
Task<bool> forward_securely(ProxyConnection* connection, std::shared_ptr<HttpParser<true>> request,
                            RequestTarget url);

}  // namespace sbx
