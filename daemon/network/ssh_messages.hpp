#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/network/host.hpp"

namespace sbx {

// The SSH agent protocol, as far as sbx passes it on; see draft-miller-ssh-agent and OpenSSH's
// PROTOCOL.agent. No I/O.

struct AgentRequest {
  enum class Type : std::uint8_t { other, list_keys, bind, log_in, sign_for_git };

  Type type = Type::other;
  std::string session{};   ///< The id of the SSH session that is bound, or logged in to.
  std::string host_key{};  ///< For a binding: the key, which has signed that id.
};

/// A message without its length. A binding whose signature is wrong is `other`.
AgentRequest read_agent_request(std::string_view message);

/// Whether the text of a known_hosts file gives that key for the host.
bool is_known_host(std::string_view known_hosts, const Destination& destination, const std::string& host_key);
/// The hosts that it names in the clear with that key.
std::vector<Destination> hosts_with_key(std::string_view known_hosts, const std::string& host_key);

}  // namespace sbx
