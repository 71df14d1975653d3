#include "policy/network/services.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include "policy/policy_error.hpp"
#include "policy/text.hpp"

namespace sbx {

std::span<const std::string_view> base_services() {
  // None of these starts programs or gives out secrets, as LaunchServices and the keychain do.
  static constexpr auto names = std::to_array<std::string_view>({
      "com.apple.bsd.dirhelper",  // Finds the user's temporary and cache folders.
      "com.apple.FSEvents",       // For programs that watch files.
      "com.apple.logd",
      "com.apple.system.logger",
      "com.apple.system.notification_center",
      "com.apple.system.opendirectoryd.libinfo",  // Users and groups.
      "com.apple.system.opendirectoryd.membership",
      "com.apple.SystemConfiguration.configd",  // Rust's usual HTTP client, as in uv, panics without it.
      "com.apple.trustd.agent",                 // Checks certificates, as for Go's TLS.
  });
  return names;
}

void check_service_name(std::string_view name, bool may_be_prefix) {
  constexpr std::size_t longest = 127;
  const std::string_view plain = name.substr(0, name.size() - (may_be_prefix && name.ends_with('*') ? 1 : 0));
  const bool well_spelt = std::ranges::all_of(plain, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '-' || letter == '_';
  });
  if (well_spelt && !name.empty() && name.front() != '.' && name.size() <= longest) return;
  throw PolicyError("\"" + printable(name, 80) +
                    "\" is no service's name; write one such as com.apple.pasteboard.1" +
                    (may_be_prefix ? ", or its start and a *" : ""));
}

}  // namespace sbx
