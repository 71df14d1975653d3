#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "client/client.hpp"
#include "policy/files/file_rules.hpp"
#include "protocol/messages/session_request.hpp"

namespace sbx::ctl {

/// The names of Claude Code's tools that touch files themselves, with `|` between them.
std::string file_tool_names();

FileRules file_rules_of(Client& client, const SessionRequest& session);

/// Returns if the session's policy, or else the user, lets this call touch its files, and otherwise throws
/// what the model is to read. `before_asking` is called when a wait for the user may begin.
void check_file_tool(const std::string& tool, const Fields& input, const SessionRequest& session,
                     const std::function<void()>& before_asking);

}  // namespace sbx::ctl
