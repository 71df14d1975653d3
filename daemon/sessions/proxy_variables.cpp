#include "daemon/sessions/proxy_variables.hpp"

#include <algorithm>
#include <stdexcept>

#include "platform/supervision/supervision.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"
#include "policy/url/url.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx {
namespace {

std::string first_of(const Environment& settings, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const std::string value = variable(settings, name); !trim(value).empty())
      return std::string(trim(value));
  }
  return "";
}

/// In NO_PROXY a name also stands for all below it.
bool is_exception(std::string_view entry, const Destination& destination) {
  if (entry.starts_with("*.")) entry.remove_prefix(1);
  if (entry.starts_with('.')) entry.remove_prefix(1);
  try {
    return HostPattern::parse(entry, true).matches(destination) ||
           HostPattern::parse("*." + std::string(entry), true).matches(destination);
  } catch (const PolicyError&) {
    return false;
  }
}

}  // namespace

Environment proxy_settings(const Environment& environment) {
  Environment settings;
  for (const auto& [name, value] : environment) {
    if (lower_case(name).ends_with("_proxy")) settings.emplace(name, value);
  }
  return settings;
}

std::optional<Upstream> upstream_for(const Environment& settings, const Destination& destination,
                                     bool plain_http) {
  const std::string url = plain_http
                              ? first_of(settings, {"http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"})
                              : first_of(settings, {"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY",
                                                    "http_proxy", "HTTP_PROXY"});
  if (url.empty() || destination.host.is_local()) return std::nullopt;
  std::string exceptions = first_of(settings, {"no_proxy", "NO_PROXY"});
  std::ranges::replace(exceptions, ' ', ',');
  if (std::ranges::any_of(split(exceptions, ','),
                          [&](const std::string& entry) { return is_exception(entry, destination); }))
    return std::nullopt;

  const auto parts =
      Url::parse(url.find("://") == std::string::npos ? "http://" + url : url, Url::Path::ignored);
  if (parts && parts->scheme != "http")
    throw std::runtime_error(
        "sbx chains only to an http:// proxy, and your proxy variable names another kind");
  const auto proxy = parts ? Destination::parse(parts->host_and_port, 80) : std::nullopt;
  if (!proxy) throw std::runtime_error("your proxy variable is no URL of the form http://HOST:PORT");
  const bool has_login = !parts->user.empty() || parts->password;
  return Upstream{*proxy,
                  has_login ? "Basic " + to_base64(parts->user + ":" + parts->password.value_or("")) : ""};
}

void lead_to_proxy(Environment& environment, const NetworkRules& network, bool connects_directly) {
  // Also those that package managers have of their own, as npm_config_https_proxy.
  std::erase_if(environment, [](const auto& entry) {
    return lower_case(entry.first).ends_with("_proxy") &&
           (entry.second.find(':') != std::string::npos || entry.second.find('@') != std::string::npos);
  });
  // ALL_PROXY too says http, because some clients will not start with a SOCKS URL that they cannot use.
  const std::string url = "http://127.0.0.1:" + std::to_string(proxy_port);
  for (const char* name :
       {"http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"})
    environment[name] = url;
  for (const char* name : {"no_proxy", "NO_PROXY"})
    environment[name] = "localhost,127.0.0.1,::1,0.0.0.0,.localhost,127.0.0.0/8";
  if (connects_directly && network.is_unfiltered()) return;
  // The stub answers every name, so the one that was asked for must come before any search domain.
  std::string& options = environment["RES_OPTIONS"];
  options += options.empty() ? "use-vc ndots:0" : " use-vc ndots:0";
}

}  // namespace sbx
