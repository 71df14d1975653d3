#pragma once

#include "daemon/rpc/responder.hpp"
#include "daemon/runs/run.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx {

/// Serves the hooks of an agent that runs inside: `agent.describe`, `agent.notice` and `agent.turn`. They
/// tell what the run could find out by trying, and grant nothing.
void serve_agent(Run& caller, const Message& message, const Responder& responder);

}  // namespace sbx
