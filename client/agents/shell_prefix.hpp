#pragma once

#include <string>
#include <vector>

#include "client/agents/agent.hpp"
#include "client/agents/conversation.hpp"

namespace sbx::ctl {

/// Tells the conversation's shell prefix with which options of `sbxctl run` it is to run commands.
void remember_runner(const Conversation& conversation, const std::vector<std::string>& options);
/// What the user runs after a turn is no part of it.
void leave_turn(const Conversation& conversation);
[[nodiscard]] bool has_runner(const Conversation& conversation);

/// Runs what Claude Code hands to its shell prefix: a command in the sandbox, and the user's hooks and MCP
/// servers outside, as without sbx. Returns the exit status.
int run_prefixed(const Agent& agent, const std::string& script);

}  // namespace sbx::ctl
