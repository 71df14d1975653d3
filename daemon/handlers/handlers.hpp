#pragma once

#include <string_view>

#include "daemon/rpc/connection.hpp"
#include "daemon/rpc/responder.hpp"
#include "protocol/rpc/fields.hpp"
#include "protocol/rpc/methods.hpp"

namespace sbx {

struct Broker;
class Run;
class Session;

/// Serves one method. It answers through the responder, now or later, or throws.
using Handler = void(Broker&, const Fields&, const Responder&);

/// What a new client of this socket may call.
Connection::Service serve_methods(Broker& broker, Socket socket);

namespace handle {
Handler subscribe, status, shutdown;
Handler start_run, run_input, close_output, borrow_output, return_output, signal_run, cancel_run;
Handler resize_run, list_runs, show_run, read_logs, wait_for_run, watch_run;
Handler open_session, list_sessions, show_session, describe, close_session;
Handler show_policy, validate_policy, check_policy;
Handler request_access, attach_approver, answer_question;
Handler add_grant, list_grants, revoke_grant, set_profile, reload_policy;
Handler read_ledger;
Handler show_project, trust_project;
Handler begin_undo;
}  // namespace handle

/// Of one that is active: `running`, `waiting` or `job`.
const char* state_of(const Run& run);
json::object describe_session(const Broker& broker, const Session& session);

}  // namespace sbx
