#pragma once

#include "daemon/startup/daemon_paths.hpp"
#include "protocol/messages/session_request.hpp"

// A daemon that is started with another XDG_STATE_HOME does not find the denials and the named sessions that
// an earlier one has stored. So the usual state folder lists all others that hold any.

namespace sbx {

std::string usual_state_folder(const std::string& home);
/// Comes before this daemon stores a restriction.
void register_state_folder(const DaemonPaths& paths);
/// Throws if another state folder holds a restriction that may be meant for this request.
void require_no_other_restrictions(const DaemonPaths& paths, const SessionRequest& request);

}  // namespace sbx
