#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "policy/catalogue/catalogue.hpp"
#include "protocol/rpc/json.hpp"
#include "protocol/rpc/wall_time.hpp"

namespace sbx {

// The texts of an OAuth refresh. No I/O.

/// The body with the real token. Nothing unless it is a refresh with that placeholder, in JSON or as a form.
/// Only the client's name is passed on: a narrower scope would end up in the user's own login.
std::optional<std::string> refresh_with(std::string_view body, const std::string& placeholder,
                                        const std::string& token);

/// The refresh token in a login file; empty if it has none.
std::string stored_refresh_token(std::string_view file, const TokenEndpoint& endpoint);

/// The login file with the tokens of the endpoint's reply. Nothing if either is malformed.
std::optional<std::string> with_new_tokens(std::string_view file, const TokenEndpoint& endpoint,
                                           const json::object& reply, WallTime now);

}  // namespace sbx
