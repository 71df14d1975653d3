#pragma once

#include <optional>
#include <string>

#include "policy/environment.hpp"
#include "protocol/rpc/fields.hpp"

namespace sbx {

/// What a session is opened with. Paths are absolute.
struct SessionOptions {
  std::optional<std::string> workspace;
  std::optional<std::string> profile;
  std::optional<std::string> policy_file;
  std::optional<std::string> policy_text;  ///< In place of a file.
  std::optional<std::string> backend;
  std::optional<std::string> parent;  ///< The session whose policy this one inherits and may narrow.

  bool operator==(const SessionOptions&) const = default;
};

/// Picks a session: by name, or else the one that callers with this workspace and these options share.
struct SessionRequest {
  std::optional<std::string> name;
  SessionOptions options;
  std::string directory = "/";  ///< The caller's.
  Environment environment;      ///< The caller's.
};

/// The fields `session`, `cwd` and `env`.
json::object to_json(const SessionRequest& request);
SessionRequest read_session_request(const Fields& fields);

json::value encode_environment(const Environment& environment);
Environment read_environment(const Fields& fields, std::string_view key);

}  // namespace sbx
