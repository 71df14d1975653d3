#include "daemon/sessions/policy_changes.hpp"

#include <algorithm>
#include <boost/json/value.hpp>

#include "daemon/loop/countdown.hpp"
#include "daemon/sessions/grants.hpp"
#include "policy/lists.hpp"

namespace sbx {

void PolicyChanges::reload(const std::shared_ptr<Session>& session, const std::optional<std::string>& profile,
                           const Changed& then) {
  if (session->parent() && profile) {
    throw RpcError(Fault::not_grantable,
                   session->name() + " has the profile of its parent, " + session->parent()->name());
  }
  if (session->parent()) return reload(session->parent(), profile, then);
  take_turn(*session, [=, this] {
    PolicySource source = session->source();
    if (profile) source.set_profile(*profile);
    replace(session, source, [source] { return source.load(); }, then);
  });
}

void PolicyChanges::relink(const std::shared_ptr<Session>& session, const Changed& then) {
  if (session->parent()) return relink(session->parent(), then);
  take_turn(*session, [=, this] {
    if (!session->has_drifted()) return skip(*session, then);
    resolve(session, then);
  });
}

void PolicyChanges::search(const std::shared_ptr<Session>& session, const Changed& then) {
  if (session->parent()) return search(session->parent(), then);
  take_turn(*session, [=, this] {
    if (!session->is_search_due()) return skip(*session, then);
    const auto has_more = std::make_shared<bool>();
    loop_.offload(
        [has_more, files = session->loaded().secret_files, policy = session->loaded().policy]() mutable {
          *has_more = SecretSearch(SecretSearch::far).add_to(files, policy);
        },
        [=, this](const std::exception_ptr& failure) {
          if (failure || *has_more) return resolve(session, then);
          session->note_search();
          skip(*session, then);
        });
  });
}

void PolicyChanges::resolve(const std::shared_ptr<Session>& session, const Changed& then) {
  replace(
      session, session->source(),
      [source = session->source(), old = session->loaded()] { return source.resolve(old); }, then);
}

void PolicyChanges::follow_files(const std::shared_ptr<Session>& session, const Changed& then) {
  if (session->parent()) return follow_files(session->parent(), then);
  take_turn(*session, [=, this] {
    if (!session->is_outdated()) return skip(*session, then);
    const auto earlier = session->is_implicit() ? nullptr : std::make_shared<LoadedPolicy>(session->loaded());
    replace(
        session, session->source(),
        [source = session->source(), earlier] { return source.load(earlier.get()); }, then);
  });
}

/// An earlier turn has done what this one was to do.
void PolicyChanges::skip(const Session& session, const Changed& then) {
  then({});
  end_turn(session);
}

void PolicyChanges::take_turn(const Session& session, Callback load) {
  std::deque<Callback>& turns = turns_[&session];
  turns.push_back(std::move(load));
  if (turns.size() == 1) Callback(turns.front())();
}

void PolicyChanges::end_turn(const Session& session) {
  std::deque<Callback>& turns = turns_.at(&session);
  const Callback ended = std::move(turns.front());
  turns.pop_front();
  turns.empty() ? static_cast<void>(turns_.erase(&session)) : Callback(turns.front())();
}

void PolicyChanges::replace(const std::shared_ptr<Session>& session, const PolicySource& source,
                            std::function<LoadedPolicy()> load, const Changed& then) {
  const auto loaded = std::make_shared<LoadedPolicy>();
  const auto apply = [this, loaded, session, source, then](const std::exception_ptr& failure) {
    guarded([&](const std::exception_ptr& problem) { then({problem}); },
            [&] {
              if (failure) std::rethrow_exception(failure);
              sessions_.require_open(*session);
              if (!session->is_implicit() && source.profile() != session->source().profile())
                records_.save(*session, source.profile());
              session->replace_base(source, std::move(*loaded));
              events_.publish(Event::policy_loaded, session->name(),
                              {{"profile", session->loaded().policy.profile}});
              spread({session}, then);
            });
    end_turn(*session);
  };
  loop_.offload([loaded, load = std::move(load)] { *loaded = load(); }, apply);
}

void PolicyChanges::spread(const std::vector<std::shared_ptr<Session>>& changed, const Changed& then) {
  std::vector<std::shared_ptr<Session>> sessions = sessions_.list();
  std::erase_if(sessions, [&](const auto& session) {
    return std::ranges::none_of(changed,
                                [&](const auto& root) { return contains(session->lineage(), root->name()); });
  });
  const auto outcome = std::make_shared<ChangeOutcome>();
  const Countdown countdown([outcome, then] { then(*outcome); });
  for (const auto& session : sessions) {
    session->rebuild(grants_.of(*session));
    for (SessionObserver* observer : sessions_.observers)
      observer->policy_changed(*session, outcome, countdown);
    events_.publish(Event::policy_changed, session->name(), {{"policy", session->identity()}});
  }
  if (!changed.empty()) outcome->identity = changed.front()->identity();
  countdown.start();
}

}  // namespace sbx
