#include <boost/json/value.hpp>

#include "daemon/handlers/broker.hpp"
#include "daemon/handlers/handlers.hpp"
#include "daemon/report/description.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx {

json::object describe_session(const Broker& broker, const Session& session) {
  json::array runs;
  for (const auto& run : broker.runs.of(session)) {
    if (!run->is_active()) continue;
    runs.push_back(
        {{"run", run->id()}, {"command", encode_bytes(run->record().command())}, {"state", state_of(*run)}});
  }
  return {{"name", session.name()},
          {"implicit", session.is_implicit()},
          {"parent", session.parent() ? json::value(session.parent()->name()) : json::value()},
          {"workspace", encode_bytes(session.source().workspace())},
          {"profile", session.policy().profile},
          {"backend", session.backend().name()},
          {"policy", session.identity()},
          {"policyFiles", encode_bytes(session.loaded().files())},
          {"temporaryDirectory", encode_bytes(session.source().temporary_directory())},
          {"warnings", encode_bytes(session.policy().warnings)},
          {"runs", std::move(runs)}};
}

namespace handle {

void open_session(Broker& broker, const Fields& params, const Responder& responder) {
  broker.sessions.open(
      read_session_request(params), responder.then(),
      [&broker, responder](const auto& session) { responder.reply(describe_session(broker, *session)); });
}

void list_sessions(Broker& broker, const Fields&, const Responder& responder) {
  json::array sessions;
  for (const auto& session : broker.open_sessions.list())
    sessions.push_back(describe_session(broker, *session));
  std::vector<std::string> remembered = broker.session_records.names();
  std::erase_if(remembered,
                [&](const std::string& name) { return broker.open_sessions.named(name) != nullptr; });
  responder.reply({{"sessions", std::move(sessions)}, {"remembered", encode_bytes(remembered)}});
}

void show_session(Broker& broker, const Fields& params, const Responder& responder) {
  responder.reply(describe_session(broker, *broker.sessions.require(read_session_request(params))));
}

void describe(Broker& broker, const Fields& params, const Responder& responder) {
  broker.sessions.open(read_session_request(params), responder.then(), [responder](const auto& session) {
    responder.reply({{"session", session->name()},
                     {"policy", session->identity()},
                     {"description",
                      describe_sandbox(session->policy(), session->backend().abilities(), session->name())}});
  });
}

void close_session(Broker& broker, const Fields& params, const Responder& responder) {
  broker.sessions.close(read_session_request(params), [&broker, responder](const std::string& name) {
    broker.ledger.when_written([responder, name] { responder.reply({{"name", name}}); });
  });
}

}  // namespace handle
}  // namespace sbx
