#pragma once

#include <map>
#include <optional>
#include "policy/commands/command_filter.hpp"
#include "policy/commands/command_template.hpp"
#include "policy/commands/host_action.hpp"
#include "policy/names.hpp"

namespace sbx {

/// Whether a command may leave the sandbox. From the narrowest.
enum class Leaving : std::uint8_t { never, ask, allow };
enum class GuardMode : std::uint8_t { enforce, shadow };

template <>
struct Names<Leaving> {
  static constexpr std::array list{"never", "ask", "allow"};
};
template <>
struct Names<GuardMode> {
  static constexpr std::array list{"enforce", "shadow"};
};

struct DeclaredCommand {
  CommandTemplate run;
  std::string directory{};  ///< Empty for none. Once the policy is resolved it is absolute.
  std::string description{};
  Leaving unsandboxed = Leaving::never;
};

/// Each is empty where no layer has set it.
struct GuardRules {
  std::optional<std::vector<std::string>> program;  ///< An empty list turns an earlier layer's off.
  std::optional<GuardMode> mode;
  std::optional<double> timeout;

  [[nodiscard]] bool exists() const { return program && !program->empty(); }
  [[nodiscard]] double seconds() const { return timeout.value_or(10); }
  bool operator==(const GuardRules&) const = default;
};

/// The `commands` and `actions` of one policy file.
struct CommandSettings {
  std::optional<CommandMode> mode;
  std::vector<CommandRule> allow;
  std::vector<CommandRule> ask;
  std::vector<CommandRule> deny;
  std::map<std::string, DeclaredCommand> declared;
  std::map<std::string, HostAction> actions;
  std::optional<Leaving> unsandboxed;
  GuardRules guard;
  /// If so, its mode and rules are a second filter, and `unsandboxed` is a ceiling.
  bool only_narrows = false;
  bool mode_only_narrows = false;  ///< Its mode counts only if that is stricter.
};

/// The `commands` and `actions` of all layers.
struct CommandRules {
  CommandFilter filter;
  /// Of a project that is not trusted, and of child sessions. A command must pass each of these as well.
  std::vector<CommandFilter> further;
  std::vector<std::string> granted;  ///< Whole commands that the user has said yes to.
  std::map<std::string, DeclaredCommand> declared;
  std::map<std::string, HostAction> actions;
  Leaving unsandboxed = Leaving::never;
  Leaving ceiling = Leaving::allow;  ///< On `unsandboxed`, and on that of declared commands.
  GuardRules guard;

  /// Takes what a later layer has set.
  void take(const CommandSettings& later);
  /// Takes the rules of a child session.
  void narrow(const CommandRules& child);

  /// The strictest of all filters.
  [[nodiscard]] CommandMode mode() const;
  /// The one decision on a command. One that was declared needs no allow rule, in any mode.
  [[nodiscard]] CommandDecision judge(const Command& command, bool is_declared = false) const;
  /// For a command that asks to leave.
  [[nodiscard]] Leaving leaving() const;
  [[nodiscard]] Leaving leaving(const DeclaredCommand& command) const;
};

}  // namespace sbx
