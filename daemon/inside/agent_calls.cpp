#include "daemon/inside/agent_calls.hpp"

#include <string>
#include <utility>

#include "daemon/report/description.hpp"
#include "daemon/report/run_facts.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx {

namespace {

/// The notice of a run that had been refused only what this one has since the last call.
std::string notice_of_call(Run& caller, bool failed) {
  constexpr int exit_1 = 1 << 8;
  RunFacts& whole = caller.record().facts;
  RunFacts facts{.run = whole.run, .session = whole.session, .backend = whole.backend};
  facts.violations = whole.violations.take_recent(failed);
  if (facts.violations.listed(true).empty()) return "";
  facts.sees_every_refusal = whole.sees_every_refusal;
  facts.attempts = 1;
  // Some agents do not tell a command's status, and the remedy matters most.
  facts.ending = report::Exited{exit_1, 0};
  return result_of(facts, caller.session()->policy()).notice;
}

}  // namespace

void serve_agent(Run& caller, const Message& message, const Responder& responder) {
  const Session& session = *caller.session();
  const Fields params = message.fields();
  if (session.policy().agent.directory.empty())
    throw RpcError(Fault::forbidden, "this is no agent's session; start one with: sbxctl agent NAME");
  if (message.method == "agent.describe") {
    params.only({});
    return responder.reply(
        {{"text", describe_sandbox(session.policy(), session.backend().abilities(), session.name())}});
  }
  if (message.method == "agent.notice") {
    params.only({"failed"});
    return responder.reply({{"text", encode_bytes(notice_of_call(caller, params.flag("failed")))}});
  }
  if (message.method != "agent.turn")
    throw RpcError(Fault::forbidden, "an agent can call only agent.describe, agent.notice and agent.turn");
  params.only({"end"});
  // What the agent itself was refused while it waited is no tool call's.
  static_cast<void>(caller.record().facts.violations.take_recent(false));
  caller.next_step(params.flag("end"), [responder] { responder.reply({{"text", ""}}); });
}

}  // namespace sbx
