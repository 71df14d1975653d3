#pragma once

#include <string>

#include "protocol/messages/session_request.hpp"

namespace sbx::ctl {

/// Claude Code loads settings from the folder in which it started and from those above, while the profiles
/// guard them only at the workspace's root. This denies the session writing the others, or else throws.
/// `project` is that folder's real path.
void guard_project(const SessionRequest& session, const std::string& project);

}  // namespace sbx::ctl
