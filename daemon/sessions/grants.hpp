#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/events/events.hpp"
#include "daemon/loop/countdown.hpp"
#include "daemon/sessions/policy_changes.hpp"
#include "daemon/sessions/session_table.hpp"

namespace sbx {

/// Drops each denial for a session that a later allow has taken back.
std::vector<Grant> without_overruled(const std::vector<Grant>& grants);

/// The grants that last for a session, for a time or for always. Only the user makes them.
class Grants final : public SessionObserver {
 public:
  Grants(EventLoop& loop, const DaemonPaths& paths, Ledger& ledger, Events& events,
         const SessionTable& sessions, PolicyChanges& changes);

  /// One that is not in force yet.
  Grant draft(const Session& session, Effect effect, Permission permission, Span span);
  /// The same for always, in every project.
  Grant draft_everywhere(const Session& session, Effect effect, Permission permission);
  /// One that keeps the question for it from being asked in the session's project.
  Grant draft_silence(const Session& session, Permission permission);
  [[nodiscard]] bool is_silenced(const Session& session, const Permission& permission) const;
  /// Throws `not-grantable` if it would have no effect. A denial, or one for always, is stored before it
  /// takes effect.
  void add(const std::shared_ptr<Session>& session, const Grant& grant, const Changed& then);
  /// Throws `unknown-grant`.
  void revoke(const std::string& id, const Changed& then);
  /// The user has closed that session. `workspace` is for one without a name, and else empty.
  void end_denials(const std::string& session, const std::string& workspace);
  void closing(const Session& session, const Countdown& done) override;
  /// The next run would open it again without its grants for a time.
  [[nodiscard]] bool is_using(const Session& session) const override;

  /// Those that apply to the session, its ancestors' among them.
  [[nodiscard]] std::vector<Grant> of(const Session& session) const;
  [[nodiscard]] const std::vector<Grant>& all() const { return grants_; }
  /// Throws `not-grantable` unless the grant would give what it says.
  void require_effect(const Session& session, const Grant& grant) const;

  void record(const Grant& grant, std::string_view change, std::string_view decided_by,
              const std::string& session = "", const std::string& run = "");

 private:
  void enact(const std::shared_ptr<Session>& session, const Grant& grant, const Changed& then);
  void drop(const Grant& grant, std::string_view change, std::string_view decided_by, const Changed& then);
  [[nodiscard]] std::vector<std::shared_ptr<Session>> sessions_under(const Grant& grant) const;
  /// In milliseconds, for one that expires.
  WallTime time_left(const Grant& grant);
  void expire();

  const DaemonPaths& paths_;
  Ledger& ledger_;
  Events& events_;
  const SessionTable& sessions_;
  PolicyChanges& changes_;
  std::vector<Grant> grants_;
  std::map<std::string, Clock::time_point> deadlines_;  ///< By id, for those that expire.
  Timer expiry_;
};

}  // namespace sbx
