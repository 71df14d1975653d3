#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sbx {

constexpr const char* schema_file_name = "policy.schema.json";

/// An installed package manager.
struct Toolchain {
  std::string name;
  std::vector<std::string> hosts;  ///< Its registries, each with an optional port.
  bool accepted = false;
  bool names_a_registry = false;  ///< Perhaps one that another has named before.
};

/// The hosts of the HTTP and HTTPS addresses on those lines that hold `marker`. Nothing else of an address
/// is kept, so no credential is.
std::vector<std::string> registry_hosts(std::string_view text, std::string_view marker);

/// The text of a short commented policy. Hosts that are not accepted are comments.
std::string first_policy(const std::vector<Toolchain>& toolchains, bool opens_dialogs = false);

}  // namespace sbx
