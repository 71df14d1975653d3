#include <algorithm>
#include <boost/json/value.hpp>

#include "daemon/handlers/broker.hpp"
#include "daemon/handlers/handlers.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx::handle {

void subscribe(Broker& broker, const Fields& params, const Responder& responder) {
  const auto wanted = params.optional_text("session");
  broker.events.subscribe(responder.connection(), wanted);
  json::array sessions;
  for (const auto& session : broker.open_sessions.list()) {
    if (wanted.value_or(session->name()) == session->name())
      sessions.push_back(describe_session(broker, *session));
  }
  responder.reply({{"sequence", broker.events.sequence()}, {"sessions", std::move(sessions)}});
}

void status(Broker& broker, const Fields&, const Responder& responder) {
  json::array sessions;
  for (const auto& session : broker.open_sessions.list())
    sessions.push_back(describe_session(broker, *session));
  constexpr std::size_t most_listed = 20;
  const std::vector<Question> questions = broker.approvals.open_questions();
  json::array waiting;
  for (const Question& question : questions) {
    if (waiting.size() == most_listed) break;
    waiting.push_back({{"id", question.id},
                       {"session", question.session},
                       {"run", question.run},
                       {"operation", question.operation},
                       {"target", encode_bytes(question.target)}});
  }
  responder.reply(
      {{"running", true},
       {"pid", ::getpid()},
       {"version", SBX_VERSION},
       {"protocol", protocol_version},
       {"uptime", std::chrono::duration_cast<std::chrono::seconds>(Clock::now() - broker.started).count()},
       {"runtimeDirectory", encode_bytes(broker.paths.runtime_directory)},
       {"stateDirectory", encode_bytes(broker.paths.places.state)},
       {"clients", broker.server.clients()},
       {"approvers", broker.approvals.approvers()},
       {"questions", questions.size()},
       {"waiting", std::move(waiting)},
       {"outdated", broker.is_outdated()},
       {"activated", broker.paths.is_activated},
       {"limits", !broker.paths.delegation.group.empty()},
       {"ledgerProblem", printable(broker.ledger.problem())},
       {"sessions", std::move(sessions)}});
}

void shutdown(Broker& broker, const Fields& params, const Responder& responder) {
  if (params.flag("whenIdle")) {
    if (params.flag("force")) Fields::fail("whenIdle", R"(excludes "force")");
    return broker.runs.when_idle([&broker, responder] {
      // Whoever stops waiting no longer wants it.
      if (responder.connection()) broker.shut_down([responder] { responder.reply({}); });
    });
  }
  if (const auto active = broker.runs.active(); !active.empty() && !params.flag("force")) {
    throw RpcError(
        Fault::busy,
        counted(active.size(), "run") + " would be ended, as " + active.front()->id() + " of the session " +
            active.front()->session()->name() +
            "; to go on, run: sbxctl shutdown --force, or to wait for them: sbxctl shutdown --when-idle");
  }
  broker.shut_down([responder] { responder.reply({}); });
}

}  // namespace sbx::handle
