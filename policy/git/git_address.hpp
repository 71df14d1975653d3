#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "policy/network/host.hpp"

namespace sbx {

/// Where the URL of a remote leads: to a host, or else to a path on this machine.
struct GitAddress {
  std::optional<Destination> host;
  bool is_ssh = false;
  std::string path{};

  /// Nothing for one that starts a helper program, or that git, ssh or curl might read otherwise than we do.
  static std::optional<GitAddress> parse(std::string_view text);
};

}  // namespace sbx
