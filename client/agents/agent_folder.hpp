#pragma once

#include <string>

#include "client/agents/agent.hpp"

namespace sbx::ctl {

/// Outside: what the agent is to know of its file of state, which it may not read. It travels in a variable,
/// where its secrets become placeholders. Empty if there is nothing.
std::string state_to_carry(const Agent& agent, const Environment& environment, const std::string& workspace);

/// Inside: brings the user's settings, login and sbx's hooks into the agent's `data`. This runs confined, so
/// it reads placeholders, and no link that a command has left there leads anywhere.
void prepare_agent_folder(const Agent& agent, const std::string& originals, const std::string& data,
                          const Environment& environment);

}  // namespace sbx::ctl
