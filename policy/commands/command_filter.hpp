#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>
#include "policy/commands/command.hpp"
#include "policy/names.hpp"

namespace sbx {

/// From the widest.
enum class CommandMode : std::uint8_t { raw, escalate, gated, off };
/// From the mildest.
enum class Clearance : std::uint8_t { allow, ask, deny };

template <>
struct Names<CommandMode> {
  static constexpr std::array list{"raw", "escalate", "gated", "off"};
};
template <>
struct Names<Clearance> {
  static constexpr std::array list{"allow", "ask", "deny"};
};

struct CommandRule {
  /// Throws a PolicyError, which names no place, unless the text is the words of one simple command.
  static CommandRule parse(const std::string& text, std::string origin);

  std::string text;
  std::string origin;
  std::vector<std::string> words;  ///< As patterns of `wildcard.hpp`.
};

/// What is decided about one simple command.
struct PartDecision {
  std::string text;
  Clearance clearance = Clearance::allow;
  /// A clause that names the rule and its origin, or says why no rule could allow it.
  std::string reason;
  /// No grant lifts it: a deny rule matched, the mode is `off`, or the text cannot be read.
  bool is_final = false;
};

struct CommandDecision {
  /// The strictest part: a final one before others, and else the first.
  PartDecision deciding;
  std::vector<PartDecision> parts;
};

/// A mode and its rules.
struct CommandFilter {
  CommandMode mode = CommandMode::raw;
  std::vector<CommandRule> allow;
  std::vector<CommandRule> ask;
  std::vector<CommandRule> deny;

  /// Takes time linear in the command's length. In `raw` mode without an ask or a deny rule, nothing is read.
  [[nodiscard]] CommandDecision judge(const Command& command) const;
};

}  // namespace sbx
