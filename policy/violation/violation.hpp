#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "policy/files/file_rules.hpp"
#include "policy/names.hpp"
#include "policy/network/network_rules.hpp"
#include "policy/violation/reason.hpp"

namespace sbx {

enum class Kind : std::uint8_t { file, network, socket, command, service, system, credential };
enum class Evidence : std::uint8_t { gate, proxy, policy, log, output };

/// What stands in the way, which decides whether and how widely a grant can remove it.
enum class Obstacle : std::uint8_t {
  no_rule,  ///< Nothing allows it.
  rule,     ///< A deny rule.
  guard,    ///< A guard on credentials, on code that runs later, on devices or on the host's sockets.
  fixed,    ///< A locked rule, or a limit of the sandbox itself.
};

/// What came of asking the user.
enum class Approval : std::uint8_t {
  never,      ///< It cannot be granted.
  not_asked,  ///< A denied read is asked about only if the command fails.
  non_interactive,
  no_approver,
  refused,
  timed_out,
  withdrawn,  ///< The run or the call ended first.
  stale,      ///< The policy changed first, so the act is judged afresh.
  granted,
};

template <>
struct Names<Approval> {
  static constexpr std::array list{"never",     "not-asked", "non-interactive", "no-approver", "refused",
                                   "timed-out", "withdrawn", "stale-policy",    "granted"};
};
template <>
struct Names<Kind> {
  static constexpr std::array list{"file", "network", "socket", "command", "service", "system", "credential"};
};
template <>
struct Names<Evidence> {
  static constexpr std::array list{"gate", "proxy", "policy", "log", "output"};
};
template <>
struct Names<Obstacle> {
  static constexpr std::array list{"no-rule", "rule", "guard", "fixed"};
};

struct Violation {
  Kind kind = Kind::file;
  std::string operation;
  std::string target;
  std::string rule;
  Obstacle obstacle = Obstacle::fixed;
  std::string program{};
  int pid = 0;
  std::int64_t count = 1;
  Evidence evidence = Evidence::gate;
  std::string suggestion{};
  Approval approval = Approval::never;
  std::string grant{};  ///< What would allow it, where the target does not say that.
  Cause cause{};        ///< Only between a warden and the daemon, which adds it to `rule`.

  bool operator==(const Violation&) const = default;
};

Violation file_violation(const std::string& path, const Decision& refusal);
/// For a limit of the sandbox itself.
Violation fixed_violation(Kind kind, std::string operation, std::string target, Cause cause);
Violation host_violation(const Destination& destination, const NetworkDecision& refusal);
/// A service of the host may do anything, so a socket counts as guarded.
Violation socket_violation(const std::string& socket, const NetworkDecision& refusal);

Violation service_violation(const std::string& service, const NetworkDecision& refusal);

/// Whether the call waits while the user is asked. A denied read does not: programs try many, and do without.
bool is_asked_in_place(const Violation& violation);
}  // namespace sbx
