#pragma once

#include <string>

#include "policy/environment.hpp"
#include "protocol/rpc/methods.hpp"

namespace sbx {

/// sbx's own directories, as one environment sees them.
struct Places {
  std::string home;
  std::string config;
  std::string state;
  std::string data;

  [[nodiscard]] std::string user_policy() const { return config + "/policy.json"; }
};

/// Throws if there is no home directory, in the environment or in the user's account.
Places find_places(const Environment& environment);
/// Empty if the account has none.
std::string account_home();

/// `$SBX_RUNTIME_DIR`, else `$XDG_RUNTIME_DIR/sbx` if that is there and ours, else the fallback.
std::string runtime_directory(const Environment& environment);
std::string fallback_runtime_directory();
std::string socket_path(const std::string& runtime_directory, Socket socket);

}  // namespace sbx
