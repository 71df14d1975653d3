#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/agents/agent.hpp"

namespace sbx::ctl {

/// The hook's default `--timeout`. Agents give up on our hook after 600, and most then let the call go ahead.
constexpr double hook_seconds = 570;
/// The script in Claude Code's folder through which it starts commands.
constexpr std::string_view shell_prefix_name = "sbx-shell";

/// A text is nothing where the file is missing.
struct FileChange {
  std::string path;
  std::optional<std::string> before;
  std::optional<std::string> after;
};

struct SetupRequest {
  std::string folder;  ///< The agent's configuration.
  std::string sbxctl;  ///< This program's path.
  bool removes = false;
  bool is_inside = false;  ///< It is the copy of an agent that runs in the sandbox.
};

struct SetupPlan {
  std::vector<FileChange> changes;  ///< In the order in which they are to be made. Some may change nothing.
  std::vector<std::string> obstacles{};  ///< Why the agent will not be confined, even so.
  std::string advice{};
  std::string own_folder{};  ///< One that holds only sbx's files, if there is one.
};

// Each only reads, and throws if a file cannot be read, understood or safely changed.
/// All of those below that the agent needs, without what would change nothing.
SetupPlan plan_setup(const Agent& agent, const SetupRequest& request);
SetupPlan plan_hooks(const Agent& agent, const SetupRequest& request);
SetupPlan plan_plugin(const Agent& agent, const SetupRequest& request);
SetupPlan plan_codex(const SetupRequest& request);
SetupPlan plan_pi(const SetupRequest& request);

/// A whole file of UTF-8; nothing if it is missing.
std::optional<std::string> read_configuration(const std::string& path);
/// Throws before it writes anything if a file is read-only, or no longer as the plan found it.
void carry_out(const SetupPlan& plan);

}  // namespace sbx::ctl
