#pragma once

#include <optional>
#include <string>

#include "policy/environment.hpp"
#include "policy/network/network_rules.hpp"

// The variables that name a proxy: the user's, which the daemon follows, and ours, which commands get.
namespace sbx {

struct Upstream {
  Destination proxy;
  std::string authorization;  ///< The value of Proxy-Authorization; empty if there are no credentials.
};

/// Only the variables that `upstream_for` reads.
Environment proxy_settings(const Environment& environment);
/// The user's proxy for a destination, as plain HTTP or as a tunnel; nothing if it is reached directly.
/// Throws a runtime_error, without the credentials, if the variable cannot be followed.
std::optional<Upstream> upstream_for(const Environment& settings, const Destination& destination,
                                     bool plain_http);
/// Replaces the user's proxy settings, and so their credentials, with ours. See `Abilities` for the last.
void lead_to_proxy(Environment& environment, const NetworkRules& network, bool connects_directly = true);

}  // namespace sbx
