#include "daemon/network/http_heads.hpp"

#include <boost/beast/http/rfc7230.hpp>
#include <boost/range/iterator_range_core.hpp>
#include "policy/lists.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

/// The fields that are meant for the far end. Those that say where the body ends always stay.
std::string passing_fields(const http::fields& fields) {
  std::vector<std::string> of_this_hop;
  for (const auto& field : boost::make_iterator_range(fields.equal_range(http::field::connection))) {
    for (const auto token : http::token_list(field.value())) of_this_hop.push_back(lower_case(token));
  }
  std::string text;
  for (const auto& field : fields) {
    using enum http::field;
    const http::field name = field.name();
    if (name == connection || name == proxy_connection || name == keep_alive || name == proxy_authorization ||
        name == proxy_authenticate || name == host)
      continue;
    if (name != content_length && name != transfer_encoding && name != upgrade &&
        contains(of_this_hop, lower_case(field.name_string())))
      continue;
    text.append(field.name_string()).append(": ").append(field.value()).append("\r\n");
  }
  return text;
}

RequestTarget split_url(std::string_view target) {
  const std::string scheme = lower_case(target.substr(0, target.find("://") + 3));
  const bool is_secure = scheme == "https://";
  if (scheme != "http://" && !is_secure)
    reject_request("it takes an http:// or https:// URL, or CONNECT for anything else");
  target.remove_prefix(scheme.size());
  const std::string_view authority = target.substr(0, target.find_first_of("/?#"));
  const auto destination = Destination::parse(authority, is_secure ? 443 : 80);
  if (!destination) reject_request("its URL has no valid host");
  const std::string_view path = target.substr(authority.size());
  return {*destination, (path.starts_with('/') ? "" : "/") + std::string(path), is_secure};
}

std::string authority_of(const Destination& destination, bool is_secure = false) {
  return destination.port == (is_secure ? 443 : 80) ? destination.host.text() : destination.text();
}

}  // namespace

[[noreturn]] void reject_request(const std::string& problem) {
  throw Rejection("400 Bad Request", "sbx's proxy cannot use this request: " + problem + ".");
}

RequestTarget url_to_forward(const HttpParser<true>& request, const std::optional<Destination>& secured) {
  const auto& header = request.get();
  if (header.count(http::field::transfer_encoding) != (request.chunked() ? 1U : 0U) ||
      header.count(http::field::content_length) > 1 ||
      (request.chunked() &&
       (header.version() == 10 || lower_case(header[http::field::transfer_encoding]) != "chunked"))) {
    reject_request("the length of its body is ambiguous");
  }
  if (!secured) return split_url(header.target());
  const auto named = Destination::parse(header[http::field::host], secured->port);
  if (!header.target().starts_with('/') || header.count(http::field::host) != 1 || !named ||
      named->host != secured->host)
    throw Rejection("421 Misdirected Request",
                    "sbx's proxy takes only requests for " + secured->text() + " here.");
  return {*secured, std::string(header.target()), true};
}

std::string request_head(const HttpParser<true>& parser, const RequestTarget& url,
                         const std::optional<Upstream>& upstream) {
  const auto& request = parser.get();
  return std::string(request.method_string()) + " " +
         (upstream ? "http://" + authority_of(upstream->proxy) : "") + url.path +
         (request.version() == 10 ? " HTTP/1.0" : " HTTP/1.1") +
         "\r\nHost: " + authority_of(url.destination, url.is_secure) + "\r\n" + passing_fields(request) +
         (upstream ? authorization_field(upstream->authorization) : "") +
         (parser.upgrade() ? "Connection: Upgrade\r\n\r\n"
          : url.is_secure  ? "\r\n"
                           : "Connection: close\r\n\r\n");
}

std::string response_head(const HttpParser<false>& parser, const char* connection) {
  const auto& response = parser.get();
  // A status has three digits, also if the first is 0.
  const std::string status = std::to_string(1000 + response.result_int()).substr(1);
  return "HTTP/1.1 " + status + " " + std::string(response.reason()) + "\r\n" + passing_fields(response) +
         connection + "\r\n";
}

std::string authorization_field(const std::string& authorization) {
  return authorization.empty() ? "" : "Proxy-Authorization: " + authorization + "\r\n";
}

}  // namespace sbx
