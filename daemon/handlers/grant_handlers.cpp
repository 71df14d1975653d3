#include <boost/json/value.hpp>

#include "daemon/handlers/broker.hpp"
#include "daemon/handlers/handlers.hpp"
#include "daemon/loop/countdown.hpp"
#include "daemon/loop/log.hpp"
#include "daemon/sessions/proposal.hpp"
#include "protocol/messages/grant_json.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx::handle {
namespace {

/// Replies with `result`, and with the runs that had to be ended.
Changed reply_when_changed(const Responder& responder, json::object result) {
  return [responder, result = std::move(result)](const ChangeOutcome& outcome) {
    if (outcome.failure) return responder.fail(outcome.failure);
    json::object reply = result;
    reply["endedRuns"] = encode_bytes(outcome.ended_runs);
    responder.reply(std::move(reply));
  };
}

}  // namespace

void add_grant(Broker& broker, const Fields& params, const Responder& responder) {
  const SessionRequest request = read_session_request(params);
  // A mistyped name must not open a session that nothing will use.
  if (request.name) static_cast<void>(broker.sessions.require(request));
  const auto effect = params.choice<Effect>("effect");
  const bool is_silent = params.flag("silent");
  const bool everywhere = params.flag("everywhere");
  if (is_silent && (effect != Effect::deny || everywhere))
    Fields::fail("silent", "is for a denial in one project");
  // A question is about one exact thing, like an allowance.
  const Permission permission =
      read_permission(params, request.directory, is_silent ? Effect::allow : effect);
  const Span span = params.flag("always") ? Span::always : Span::session;
  const auto draft = [=, &grants = broker.grants](const Session& session) {
    if (is_silent) return grants.draft_silence(session, permission);
    return everywhere ? grants.draft_everywhere(session, effect, permission)
                      : grants.draft(session, effect, permission, span);
  };
  broker.sessions.open(request, responder.then(),
                       [=, &broker, seconds = params.seconds("seconds")](const auto& session) {
                         Grant grant = draft(*session);
                         if (seconds) grant.expires = grant.created + static_cast<WallTime>(*seconds * 1000);
                         broker.grants.add(session, grant, reply_when_changed(responder, to_json(grant)));
                       });
}

void list_grants(Broker& broker, const Fields& params, const Responder& responder) {
  const auto name = params.optional_text("session");
  json::array grants;
  for (const Grant& grant :
       name ? broker.grants.of(*broker.open_sessions.require(*name)) : broker.grants.all())
    grants.push_back(to_json(grant));
  json::object result{{"grants", std::move(grants)}};
  if (const std::string problem = broker.ledger.problem(); !problem.empty())
    result["problem"] = encode_bytes(problem);
  responder.reply(std::move(result));
}

void revoke_grant(Broker& broker, const Fields& params, const Responder& responder) {
  broker.grants.revoke(params.text("id"),
                       reply_when_changed(responder, {{"id", encode_bytes(params.text("id"))}}));
}

void set_profile(Broker& broker, const Fields& params, const Responder& responder) {
  const auto session = broker.sessions.require(read_session_request(params));
  const std::string profile = params.text("profile");
  broker.policy_changes.reload(
      session, profile,
      reply_when_changed(responder, {{"name", session->name()}, {"profile", encode_bytes(profile)}}));
}

void reload_policy(Broker& broker, const Fields& params, const Responder& responder) {
  const auto name = params.optional_text("session");
  std::vector<std::shared_ptr<Session>> sessions =
      name ? std::vector{broker.open_sessions.require(*name)} : broker.open_sessions.list();
  if (!name) std::erase_if(sessions, [](const auto& session) { return session->parent() != nullptr; });
  const auto reports = std::make_shared<json::array>();
  const Countdown countdown([reports, responder] { responder.reply({{"sessions", std::move(*reports)}}); });
  for (const auto& session : sessions) {
    broker.policy_changes.reload(
        session, std::nullopt, [reports, session, step = countdown.step()](const ChangeOutcome& outcome) {
          json::object report{{"name", session->name()},
                              {"reloaded", !outcome.failure},
                              {"policy", session->identity()},
                              {"endedRuns", encode_bytes(outcome.ended_runs)}};
          if (outcome.failure) {
            report["problem"] = encode_bytes(message_of(outcome.failure));
            log_error(session->name() + " keeps its policy: " + message_of(outcome.failure));
          }
          reports->push_back(std::move(report));
          step();
        });
  }
  countdown.start();
}

}  // namespace sbx::handle
