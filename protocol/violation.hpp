#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "policy/file_rules.hpp"
#include "protocol/fields.hpp"

namespace sbx {

enum class Kind : std::uint8_t { file, network, socket, command, service, system };
enum class Evidence : std::uint8_t { gate, proxy, policy, log, output };

/// What stands in the way, which decides whether and how widely a grant can remove it.
enum class Obstacle : std::uint8_t {
  no_rule,  ///< Nothing allows it.
  rule,     ///< A deny rule.
  guard,    ///< A guard on credentials, on code that runs later or on devices.
  fixed,    ///< A locked rule, or a limit of the sandbox itself.
};

template <>
struct Names<Kind> {
  static constexpr std::array list{"file", "network", "socket", "command", "service", "system"};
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

  bool operator==(const Violation&) const = default;
};

Violation file_violation(const std::string& path, const Decision& refusal);

json::object to_json(const Violation& violation);
Violation read_violation(const Fields& fields);

}  // namespace sbx
