#include "client/authoring/first_policy.hpp"

#include <algorithm>

#include "client/authoring/policy_patch.hpp"
#include "policy/lists.hpp"
#include "policy/network/host.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

constexpr std::string_view opening =
    R"(// Your policy for sbx. `sbxctl policy show` prints all rules in force, and
// `sbxctl policy suggest` proposes more from what has been refused.
{
  "$schema": "./policy.schema.json",
  "version": 1,
  // Commands read all but credentials. They write the workspace, temporary directories and caches.
  "extends": "workspace",
  "filesystem": {
    // More places to write, such as "~/.notes".
    "allowWrite": [],
    // More places to hide, such as "~/Documents".
    "denyRead": []
  },
  "network": {
    // Commands reach only these hosts, and can send them whatever they can read.
    "allowedDomains": [
)";

/// `address` is what follows `://`, up to the next blank or address.
std::optional<std::string> host_of(std::string_view address, bool secure) {
  if (const std::size_t at = address.rfind('@');
      at != std::string_view::npos && !address.substr(0, at).ends_with('/')) {
    // Either a password holds a slash or the path an @. A guess could print a part of the password.
    if (address.find_first_of("/?#") < at) return std::nullopt;
    address.remove_prefix(at + 1);
  }
  auto destination = Destination::parse(address.substr(0, address.find_first_of("/?#\"'<>),|;")));
  if (!destination) return std::nullopt;
  // Without a port, the rule would open every other service of that machine too.
  if (destination->port == 0 && (destination->host.is_local() || destination->host.address))
    destination->port = secure ? 443 : 80;
  return destination->text();
}

void add_hosts(std::string_view line, std::vector<std::string>& hosts) {
  constexpr std::string_view separator = "://";
  for (std::size_t at = line.find(separator); at != std::string_view::npos; at = line.find(separator)) {
    const std::string_view scheme = line.substr(0, at);
    line.remove_prefix(at + separator.size());
    if (!scheme.ends_with("http") && !scheme.ends_with("https")) continue;
    const auto host = host_of(line.substr(0, std::min(line.find_first_of(" \t\r"), line.find(separator))),
                              scheme.ends_with('s'));
    if (host && !contains(hosts, *host)) hosts.push_back(*host);
  }
}

std::string remark_on(const Toolchain& toolchain) {
  if (toolchain.hosts.empty()) return " named no registry. Use it once, then run `sbxctl policy suggest`.";
  return toolchain.accepted ? "" : ": to allow a host, remove the slashes before it.";
}

}  // namespace

std::vector<std::string> registry_hosts(std::string_view text, std::string_view marker) {
  std::vector<std::string> hosts;
  for (const std::string& line : split(text, '\n')) {
    const bool comment = trim(line).starts_with('#') || trim(line).starts_with("//");
    if (!comment && line.find(marker) != std::string::npos) add_hosts(line, hosts);
  }
  return hosts;
}

std::string first_policy(const std::vector<Toolchain>& toolchains, bool opens_dialogs) {
  std::string text(opening);
  for (const Toolchain& toolchain : toolchains) {
    text += "      // " + toolchain.name + remark_on(toolchain) + "\n";
    for (const std::string& host : toolchain.hosts)
      text += (toolchain.accepted ? "      " : "      // ") + json_string(host) + ",\n";
  }
  return text +
         "    ]\n  },\n"
         "  // Whether a question opens a popup in tmux, or a window, when no approver is attached.\n"
         "  \"approvals\": { \"dialog\": " +
         (opens_dialogs ? "true" : "false") + " }\n}\n";
}

}  // namespace sbx
