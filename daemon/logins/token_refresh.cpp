// The part of RunSecrets that renews OAuth logins.
#include <unistd.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "daemon/logins/run_secrets.hpp"
#include "daemon/loop/log.hpp"
#include "daemon/secrets/secret_search.hpp"
#include "platform/posix/put_file.hpp"
#include "policy/logins/token_request.hpp"
#include "policy/path.hpp"

namespace sbx {

namespace {

const TokenEndpoint* endpoint_for(const HeldSecret& secret, const Policy& policy, const std::string& url) {
  const auto file = policy.settings_files.find(secret.source);
  if (file == policy.settings_files.end()) return nullptr;
  const std::vector<TokenEndpoint>& endpoints = file->second->endpoints;
  const auto found = std::ranges::find_if(endpoints, [&](const TokenEndpoint& endpoint) {
    return endpoint.url == url && endpoint.keys.at("refresh_token") == secret.key;
  });
  return found == endpoints.end() ? nullptr : &*found;
}

}  // namespace

bool RunSecrets::is_token_endpoint(const Destination& destination, const std::string& path) const {
  return std::ranges::any_of(for_host(destination), [&](const HeldSecret& secret) {
    return endpoint_for(secret, session_.policy(), destination.host.text() + path) != nullptr;
  });
}

std::optional<RunSecrets::Refresh> RunSecrets::refresh_of(const Destination& destination,
                                                          const std::string& path,
                                                          std::string_view body) const {
  for (HeldSecret& secret : for_host(destination)) {
    const TokenEndpoint* endpoint = endpoint_for(secret, session_.policy(), destination.host.text() + path);
    // New tokens that could not be stored would sign the user out.
    if (endpoint == nullptr || ::access(parent_path(secret.source).c_str(), W_OK) != 0) continue;
    // The user's own copy, or another project's, may have renewed it since this run got its placeholder.
    secret.value = stored_refresh_token(read_settings_file(secret.source).value_or(""), *endpoint);
    if (auto real = refresh_with(body, secret.placeholder, secret.value); real && !secret.value.empty())
      return Refresh{std::move(secret), endpoint, std::move(*real)};
  }
  return std::nullopt;
}

std::vector<HeldSecret> RunSecrets::take_tokens(const Refresh& refresh, std::string_view reply) {
  const std::string& path = refresh.secret.source;
  const json::object tokens = json::parse(reply).as_object();
  try {
    if (const auto text = with_new_tokens(read_settings_file(path).value_or(""), *refresh.endpoint, tokens,
                                          wall_time_now()))
      put_file(path, *text, true);
  } catch (const std::system_error& error) {
    log_error(error.what());
  }
  SecretHosts hosts;
  for (const HostPattern& host : refresh.secret.hosts) hosts.push_back(host.text());
  std::vector<HeldSecret> held;
  for (const auto& member : tokens) {
    const std::string name(member.key());
    if (!name.ends_with("_token") || !member.value().is_string()) continue;
    const std::string value(member.value().get_string());
    const auto known = refresh.endpoint->keys.find(name);
    const std::string key = known == refresh.endpoint->keys.end() ? name : known->second;
    held.push_back({hand_over(value, {{0, value.size(), value, key, hosts}}, path), value, {}, key, path});
  }
  return held;
}

}  // namespace sbx
