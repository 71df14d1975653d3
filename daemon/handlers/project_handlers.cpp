#include <boost/json/value.hpp>

#include "daemon/handlers/broker.hpp"
#include "daemon/handlers/handlers.hpp"
#include "daemon/loop/countdown.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx::handle {
namespace {

PolicySource source_for(const Broker& broker, const Fields& params) {
  const SessionRequest request = read_session_request(params);
  return request.name ? broker.sessions.require(request)->source() : PolicySource(broker.paths, request);
}

void reload_workspace(Broker& broker, const std::string& workspace, const Responder& responder) {
  const auto reloaded = std::make_shared<std::vector<std::string>>();
  const auto failure = std::make_shared<std::exception_ptr>();
  const Countdown countdown([reloaded, failure, responder] {
    *failure ? responder.fail(*failure)
             : responder.reply({{"trusted", true}, {"sessions", encode_bytes(*reloaded)}});
  });
  for (const auto& session : broker.open_sessions.list()) {
    if (session->parent() || session->source().workspace() != workspace) continue;
    reloaded->push_back(session->name());
    broker.policy_changes.reload(session, std::nullopt,
                                 [failure, step = countdown.step()](const ChangeOutcome& outcome) {
                                   if (outcome.failure) *failure = outcome.failure;
                                   step();
                                 });
  }
  countdown.start();
}

}  // namespace

void show_project(Broker& broker, const Fields& params, const Responder& responder) {
  const auto result = std::make_shared<json::object>();
  broker.loop.offload(
      [result, project = source_for(broker, params).project()] {
        const auto reading = project.read();
        *result = {{"file", encode_bytes(project.file())}, {"exists", reading.has_value()}};
        if (!reading) return;
        (*result)["content"] = encode_bytes(reading->content);
        (*result)["trusted"] = reading->trusted;
        (*result)["widens"] = encode_bytes(reading->widening);
      },
      responder.then([result, responder] { responder.reply(std::move(*result)); }));
}

void trust_project(Broker& broker, const Fields& params, const Responder& responder) {
  const PolicySource source = source_for(broker, params);
  broker.loop.offload(
      [project = source.project(), content = params.bytes("content")] { project.trust(content); },
      responder.then([&broker, workspace = source.workspace(), responder] {
        reload_workspace(broker, workspace, responder);
      }));
}

}  // namespace sbx::handle
