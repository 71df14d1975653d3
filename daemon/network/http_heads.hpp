#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "daemon/network/http_parser.hpp"
#include "daemon/sessions/proxy_variables.hpp"

// The headers that the proxy reads, and those that it writes in their place. No I/O.
namespace sbx {

/// What the client is told before its connection is closed.
class Rejection : public std::runtime_error {
 public:
  Rejection(const char* status_line, const std::string& text)
      : std::runtime_error(text), status(status_line) {}
  const char* status;
};

struct RequestTarget {
  Destination destination;
  std::string path;
  bool is_secure = false;
};

[[noreturn]] void reject_request(const std::string& problem);
/// Throws a Rejection unless it is clear where the request goes, and where its body ends.
/// `secured` is the host of the TLS connection on which it came, if any.
RequestTarget url_to_forward(const HttpParser<true>& request, const std::optional<Destination>& secured = {});

/// Each request has the Host that was judged, and a plain one has a connection of its own. So no server or
/// upstream proxy can find in it a second request, or another site.
std::string request_head(const HttpParser<true>& parser, const RequestTarget& url,
                         const std::optional<Upstream>& upstream);
std::string response_head(const HttpParser<false>& parser, const char* connection);
/// Empty without credentials.
std::string authorization_field(const std::string& authorization);

}  // namespace sbx
