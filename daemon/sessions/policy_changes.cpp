#include "daemon/sessions/policy_changes.hpp"

#include <algorithm>
#include <boost/json/value.hpp>

#include "daemon/handlers/broker.hpp"
#include "daemon/loop/countdown.hpp"
#include "policy/lists.hpp"

namespace sbx {

void PolicyChanges::reload(const std::shared_ptr<Session>& session, const std::optional<std::string>& profile,
                           const Changed& then) {
  if (session->parent() && profile) {
    throw RpcError(Fault::not_grantable,
                   session->name() + " has the profile of its parent, " + session->parent()->name());
  }
  if (session->parent()) return reload(session->parent(), profile, then);
  session->take_turn([=, this] {
    PolicySource source = session->source();
    if (profile) source.set_profile(*profile);
    replace(session, source, [source] { return source.load(); }, then);
  });
}

void PolicyChanges::relink(const std::shared_ptr<Session>& session, const Changed& then) {
  if (session->parent()) return relink(session->parent(), then);
  session->take_turn([=, this] {
    if (!session->source().has_drifted(session->loaded())) return skip(*session, then);
    replace(
        session, session->source(),
        [source = session->source(), old = session->loaded()] { return source.resolve(old); }, then);
  });
}

void PolicyChanges::follow_files(const std::shared_ptr<Session>& session, const Changed& then) {
  session->take_turn([=, this] {
    if (!session->is_outdated()) return skip(*session, then);
    replace(session, session->source(), [source = session->source()] { return source.load(); }, then);
  });
}

/// An earlier turn has done what this one was to do.
void PolicyChanges::skip(Session& session, const Changed& then) {
  then({});
  session.end_turn();
}

void PolicyChanges::replace(const std::shared_ptr<Session>& session, const PolicySource& source,
                            std::function<LoadedPolicy()> load, const Changed& then) {
  const auto loaded = std::make_shared<LoadedPolicy>();
  broker_.loop.offload([loaded, load = std::move(load)] { *loaded = load(); },
                       [this, loaded, session, source, then](std::exception_ptr failure) {
                         if (!failure && broker_.sessions.named(session->name()) != session) {
                           failure = std::make_exception_ptr(RpcError(
                               Fault::unknown_session, "the session " + session->name() + " was closed"));
                         }
                         if (failure) {
                           then({failure});
                         } else {
                           session->replace_base(source, std::move(*loaded));
                           broker_.ledger.record(EntryType::policy, session->name(),
                                                 {{"profile", session->loaded().policy.profile}});
                           spread({session}, then);
                         }
                         session->end_turn();
                       });
}

void PolicyChanges::spread(const std::vector<std::shared_ptr<Session>>& changed, const Changed& then) {
  std::vector<std::shared_ptr<Session>> sessions = broker_.sessions.list();
  std::erase_if(sessions, [&](const auto& session) {
    return std::ranges::none_of(changed,
                                [&](const auto& root) { return contains(session->lineage(), root->name()); });
  });
  const auto outcome = std::make_shared<ChangeOutcome>();
  const Countdown countdown([outcome, then] { then(*outcome); });
  for (const auto& session : sessions) {
    session->rebuild(broker_.grants.of(*session));
    broker_.spares.discard(*session);
    for (const auto& run : broker_.runs.of(*session)) {
      run->follow_policy([outcome, id = run->id(), step = countdown.step()](bool followed) {
        if (!followed) outcome->ended_runs.push_back(id);
        step();
      });
    }
    broker_.approvals.policy_changed(*session);
    broker_.events.publish("policy-changed", session->name(), {{"policy", session->identity()}});
  }
  if (!changed.empty()) outcome->identity = changed.front()->identity();
  countdown.start();
}

}  // namespace sbx
