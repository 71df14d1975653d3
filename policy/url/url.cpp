#include "policy/url/url.hpp"

#include <boost/url/parse.hpp>

#include "policy/text.hpp"

namespace sbx {

namespace {

/// People paste passwords unescaped, so a percent sign may also stand for itself.
std::string decoded(std::string_view text) {
  const auto escaped = boost::urls::make_pct_string_view(text);
  return escaped ? escaped->decode() : std::string(text);
}

}  // namespace

std::optional<Url> Url::parse(std::string_view text, Path path) {
  const std::size_t scheme_end = text.find("://");
  if (scheme_end == std::string_view::npos) return std::nullopt;
  const std::string_view start = text.substr(0, scheme_end + 3);
  text.remove_prefix(start.size());
  const std::size_t at = text.rfind('@', path == Path::matters ? text.find('/') : text.size());
  const std::string_view login = at == std::string_view::npos ? "" : text.substr(0, at);
  text.remove_prefix(at + 1);
  const std::string origin = std::string(start) + std::string(text.substr(0, text.find_first_of("/?#")));
  const auto url = boost::urls::parse_uri(origin);
  if (!url || url->encoded_host().empty() || url->has_userinfo() || !url->encoded_path().empty())
    return std::nullopt;
  const std::size_t colon = login.find(':');
  return Url{lower_case(url->scheme()), decoded(login.substr(0, colon)),
             colon == std::string_view::npos ? std::nullopt : std::optional(decoded(login.substr(colon + 1))),
             std::string(url->encoded_host_and_port())};
}

}  // namespace sbx
