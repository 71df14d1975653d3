#include "daemon/sessions/grants.hpp"

#include <fcntl.h>
#include <algorithm>
#include <boost/json/value.hpp>

#include "daemon/sessions/proposal.hpp"
#include "daemon/sessions/state_folders.hpp"
#include "daemon/startup/backends.hpp"
#include "platform/posix/native.hpp"
#include "policy/lists.hpp"
#include "policy/load/amendment.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"
#include "protocol/messages/grant_json.hpp"

namespace sbx {
namespace {

constexpr std::size_t max_grants = 10'000;

bool applies_to(const Grant& grant, const Session& session) {
  return session.loaded().project.is_under(grant) ||
         (grant.span != Span::always && contains(session.lineage(), grant.owner));
}

/// On a tie the denial wins, so a later yes to the very same thing sets the session's no aside while it
/// lasts.
bool overrules(const Grant& grant, const Grant& earlier) {
  const Right right = grant.permission.right;
  return grant.effect == Effect::allow && earlier.effect == Effect::deny && earlier.span == Span::session &&
         (grant.span == Span::always || grant.owner == earlier.owner || !earlier.workspace.empty()) &&
         parse_number<std::uint64_t>(grant.id.substr(1)) >
             parse_number<std::uint64_t>(earlier.id.substr(1)) &&
         unescape_wildcards(earlier.permission.target) == grant.permission.target &&
         kind_of(right) == kind_of(earlier.permission.right) &&
         (right != Right::read || earlier.permission.right == Right::read);
}

}  // namespace

std::vector<Grant> without_overruled(const std::vector<Grant>& grants) {
  std::vector<Grant> standing;
  std::ranges::copy_if(grants, std::back_inserter(standing), [&](const Grant& earlier) {
    return earlier.effect == Effect::allow ||
           std::ranges::none_of(grants, [&](const Grant& grant) { return overrules(grant, earlier); });
  });
  return standing;
}

Grants::Grants(EventLoop& loop, const DaemonPaths& paths, Ledger& ledger, Events& events,
               const SessionTable& sessions, PolicyChanges& changes)
    : paths_(paths),
      ledger_(ledger),
      events_(events),
      sessions_(sessions),
      changes_(changes),
      grants_(ledger.take_saved_grants()),
      expiry_(loop) {
  for (Grant& grant : grants_) {
    // Ledger 1 began without these two.
    if (grant.span != Span::always || grant.effect == Effect::allow || grant.identity != 0 ||
        grant.owner == every_project)
      continue;
    const auto identity = identity_of(AT_FDCWD, grant.owner);
    if (!identity) continue;
    grant.identity = identity->key;
    grant.workspace = base_name(grant.owner) == ".git" ? parent_path(grant.owner) : grant.owner;
    ledger.save_grant(grant, [](const std::exception_ptr&) {});
  }
  loop.post([this] { expire(); });
}

bool Grants::is_using(const Session& session) const {
  return std::ranges::any_of(of(session),
                             [](const Grant& grant) { return !grant.is_saved() && grant.expires; });
}

Grant Grants::draft(const Session& session, Effect effect, Permission permission, Span span) {
  const Project& project = session.loaded().project;
  const bool is_always = span == Span::always;
  Grant grant{ledger_.new_id('g'),
              effect,
              std::move(permission),
              span,
              is_always ? project.repository() : session.name(),
              wall_time_now(),
              std::nullopt};
  if (effect == Effect::deny && (is_always || session.is_implicit())) grant.workspace = project.workspace;
  if (effect == Effect::deny && is_always) grant.identity = project.identity;
  return grant;
}

Grant Grants::draft_everywhere(const Session& session, Effect effect, Permission permission) {
  Grant grant = draft(session, Effect::allow, std::move(permission), Span::always);
  grant.effect = effect;
  grant.owner = every_project;
  return grant;
}

Grant Grants::draft_silence(const Session& session, Permission permission) {
  Grant grant = draft(session, Effect::deny, std::move(permission), Span::always);
  grant.is_silent = true;
  return grant;
}

bool Grants::is_silenced(const Session& session, const Permission& permission) const {
  return std::ranges::any_of(grants_, [&](const Grant& grant) {
    return grant.is_silent && grant.permission == permission && applies_to(grant, session);
  });
}

std::vector<Grant> Grants::of(const Session& session) const {
  std::vector<Grant> fitting;
  std::ranges::copy_if(grants_, std::back_inserter(fitting),
                       [&](const Grant& grant) { return applies_to(grant, session); });
  return without_overruled(fitting);
}

void Grants::require_effect(const Session& session, const Grant& grant) const {
  std::vector<Grant> grants = of(session);
  grants.push_back(grant);
  const Policy policy = session.policy_with(without_overruled(grants));
  const Backend& backend = session.backend();
  if (const auto found = objections(paths_, backend, policy);
      !found.empty() && found.size() > objections(paths_, backend, session.policy()).size())
    throw RpcError(Fault::not_grantable, explain_objections(backend, found));
  if (grant.effect == Effect::deny) return;
  if (const std::string futility = futility_of(backend, grant.permission); !futility.empty())
    throw RpcError(Fault::not_grantable, futility);
  if (const auto refusal = refusal_of(policy, grant.permission)) {
    throw RpcError(Fault::not_grantable,
                   grant.permission.target + " cannot be granted: " + refusal->rule + " outranks any grant");
  }
}

void Grants::add(const std::shared_ptr<Session>& session, const Grant& grant, const Changed& then) {
  if (grants_.size() >= max_grants)
    throw RpcError(Fault::limit_exceeded, "there are 10,000 grants; revoke some, or write a policy");
  require_effect(*session, grant);
  if (!grant.is_saved()) return enact(session, grant, then);
  if (grant.effect == Effect::deny) register_state_folder(paths_);
  ledger_.save_grant(grant, [this, session, grant, then](const std::exception_ptr& failure) {
    failure ? then({failure}) : enact(session, grant, then);
  });
}

void Grants::enact(const std::shared_ptr<Session>& session, const Grant& grant, const Changed& then) {
  grants_.push_back(grant);
  record(grant, "made", "person", session->name());
  std::vector<std::shared_ptr<Session>> changed = sessions_under(grant);
  std::ranges::partition(changed, [&](const auto& one) { return one == session; });
  changes_.spread(changed, then);
  if (grant.expires) expire();
}

void Grants::revoke(const std::string& id, const Changed& then) {
  const auto found = std::ranges::find(grants_, id, &Grant::id);
  if (found == grants_.end())
    throw RpcError(Fault::unknown_grant, "no grant " + id.substr(0, 80) + " is in force; see: sbxctl grants");
  const Grant& grant = *found;
  if (!grant.is_saved()) return drop(Grant(grant), "revoked", "person", then);
  ledger_.erase_grant(id, [this, grant, then](const std::exception_ptr& failure) {
    failure ? then({failure}) : drop(grant, "revoked", "person", then);
  });
}

void Grants::drop(const Grant& grant, std::string_view change, std::string_view decided_by,
                  const Changed& then) {
  deadlines_.erase(grant.id);
  if (std::erase(grants_, grant) != 0) record(grant, change, decided_by);
  changes_.spread(sessions_under(grant), then);
}

void Grants::closing(const Session& session, const Countdown& /*done*/) {
  std::erase_if(grants_, [&](const Grant& grant) {
    const bool ends = !grant.is_saved() && grant.owner == session.name();
    if (ends) record(grant, "expired", "rule");
    if (ends) deadlines_.erase(grant.id);
    return ends;
  });
}

void Grants::end_denials(const std::string& session, const std::string& workspace) {
  for (const Grant& grant : std::vector(grants_)) {
    if (grant.span != Span::session || !grant.is_saved() ||
        (grant.workspace.empty() ? grant.owner != session : grant.workspace != workspace))
      continue;
    ledger_.erase_grant(grant.id, [](const std::exception_ptr&) {});
    drop(grant, "expired", "rule", [](const ChangeOutcome&) {});
  }
}

std::vector<std::shared_ptr<Session>> Grants::sessions_under(const Grant& grant) const {
  std::vector<std::shared_ptr<Session>> sessions = sessions_.list();
  std::erase_if(sessions, [&](const auto& session) { return !applies_to(grant, *session); });
  return sessions;
}

/// The loop's clock stands still while the machine sleeps, and the wall clock can be set back. So both count.
WallTime Grants::time_left(const Grant& grant) {
  using std::chrono::milliseconds;
  const WallTime by_wall = grant.expires.value_or(0) - std::max(wall_time_now(), grant.created);
  // The loop's clock cannot hold every date.
  constexpr WallTime century = WallTime{36'500} * 86'400'000;
  const auto deadline =
      deadlines_.try_emplace(grant.id, Clock::now() + milliseconds(std::min(by_wall, century))).first->second;
  return std::min<WallTime>(by_wall, std::chrono::ceil<milliseconds>(deadline - Clock::now()).count());
}

void Grants::expire() {
  constexpr WallTime longest_wait = 1000;
  std::optional<WallTime> wait;
  for (const Grant& grant : std::vector(grants_)) {
    if (!grant.expires) continue;
    if (const WallTime left = time_left(grant); left > 0) {
      wait = std::min(wait.value_or(longest_wait), left);
      continue;
    }
    if (grant.is_saved()) ledger_.erase_grant(grant.id, [](const std::exception_ptr&) {});
    drop(grant, "expired", "time-out", [](const ChangeOutcome&) {});
  }
  if (wait) expiry_.start(std::chrono::milliseconds(*wait), [this] { expire(); });
}

void Grants::record(const Grant& grant, std::string_view change, std::string_view decided_by,
                    const std::string& session, const std::string& run) {
  const std::string& name = grant.span == Span::always || !session.empty() ? session : grant.owner;
  json::object details = to_json(grant);
  details["change"] = change;
  details["decidedBy"] = decided_by;
  if (!run.empty()) details["run"] = run;
  events_.publish(Event::grant_changed, name, std::move(details));
}

}  // namespace sbx
