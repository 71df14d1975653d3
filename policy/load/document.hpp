#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/commands/command_rules.hpp"
#include "policy/environment.hpp"
#include "policy/files/file_rule.hpp"
#include "policy/files/observe.hpp"
#include "policy/load/agent_data.hpp"
#include "policy/load/run_limits.hpp"
#include "policy/load/undo_rules.hpp"
#include "policy/names.hpp"
#include "policy/network/credential_rules.hpp"
#include "policy/network/network_rules.hpp"

namespace sbx {

/// A file rule as it was written, before `~`, variables and links are resolved.
struct WrittenRule {
  std::string path;
  Effect effect = Effect::deny;
  Access access = Access::read;
  std::string origin;
  bool is_device = false;
};

/// Refusals that are not reported: those whose target holds `target`, when `command` is `*`, the
/// program's name or a part of the command. `^` and `$` tie `target` to the start and the end.
struct IgnoreRule {
  std::string command;
  std::string target;
  bool unless_failed = false;
  bool is_for_program = false;  ///< `command` is only a program's name.
};

enum class ApprovalMode : std::uint8_t { interactive, non_interactive };

template <>
struct Names<ApprovalMode> {
  static constexpr std::array list{"interactive", "non-interactive"};
};

/// Each is empty where no layer has set it.
struct ApprovalRules {
  std::optional<ApprovalMode> mode;
  std::optional<double> timeout;
  std::optional<std::vector<std::string>> reviewer;  ///< An empty list turns an earlier layer's off.
  std::optional<bool> dialog;                        ///< Whether a question may open one by itself.

  [[nodiscard]] bool asks() const { return mode != ApprovalMode::non_interactive; }
  [[nodiscard]] double seconds() const { return timeout.value_or(600); }
  /// Takes what a later layer has set.
  void take(const ApprovalRules& later) {
    if (later.mode) mode = later.mode;
    if (later.timeout) timeout = later.timeout;
    if (later.reviewer) reviewer = later.reviewer;
    if (later.dialog) dialog = later.dialog;
  }
};

/// One policy file, checked but not yet resolved.
struct Document {
  std::string file;
  Layer layer = Layer::profile;
  std::optional<std::string> extends;
  std::vector<WrittenRule> rules;
  std::optional<bool> shared_temp;
  std::optional<bool> git_common_directory;
  bool deny_write_wins = false;
  bool only_narrows = false;  ///< Its network mode counts only if that is narrower.
  std::optional<NetworkMode> network_mode;
  std::vector<HostRule> hosts;
  std::map<std::string, IpAddress> pinned;
  std::vector<WrittenRule> sockets;
  std::vector<WrittenRule> services;
  CredentialRules credentials;
  CommandSettings commands;
  EnvironmentRules environment;
  std::vector<IgnoreRule> ignored;
  ApprovalRules approvals;
  UndoRules undo;
  RunLimits limits;
  std::optional<Observe> observe;
  std::optional<std::string> fallback_backend;
  std::vector<Document> locked;  ///< Its section `locked`, if it has one.

  // Only built-in documents set these.
  std::vector<std::string> includes;
  Rank rank = Rank::ordinary;
  std::string title;
  bool private_home = false;
  AgentData agent;
};

/// The dotted keys that a user may write.
std::vector<std::string> policy_keys();

/// Also takes the settings of sandbox-runtime, as they are.
/// Throws a PolicyError for anything that it does not understand .
Document parse_document(std::string_view bytes, const std::string& file, Layer layer);

}  // namespace sbx
