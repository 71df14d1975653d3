#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/events/events.hpp"
#include "daemon/sessions/session.hpp"
#include "daemon/sessions/session_records.hpp"
#include "daemon/sessions/session_table.hpp"

namespace sbx {

class Grants;

/// The one way in which the policy of an open session changes. It calls back once the change has reached
/// every running command.
class PolicyChanges {
 public:
  PolicyChanges(EventLoop& loop, Events& events, const SessionTable& sessions, const Grants& grants,
                const SessionRecords& records)
      : loop_(loop), events_(events), sessions_(sessions), grants_(grants), records_(records) {}

  /// Reads the policy files again, under another profile if one is given. A broken file keeps the old policy.
  void reload(const std::shared_ptr<Session>& session, const std::optional<std::string>& profile,
              const Changed& then);
  /// Reloads if a policy file has changed. A session with a name takes only what narrows.
  void follow_files(const std::shared_ptr<Session>& session, const Changed& then);
  /// Resolves the same rules again if a link on the way to one of them has changed, or the project's policy.
  void relink(const std::shared_ptr<Session>& session, const Changed& then);
  /// Looks for new secrets far and wide, if that is due, and guards them.
  void search(const std::shared_ptr<Session>& session, const Changed& then);
  /// Gives these sessions and their descendants the grants that are now theirs, and a new identity.
  void spread(const std::vector<std::shared_ptr<Session>>& changed, const Changed& then);

 private:
  /// A session's loads take turns, so that a slow one cannot undo a later one. Each ends with `end_turn`.
  void take_turn(const Session& session, Callback load);
  void end_turn(const Session& session);
  void skip(const Session& session, const Changed& then);
  void resolve(const std::shared_ptr<Session>& session, const Changed& then);
  void replace(const std::shared_ptr<Session>& session, const PolicySource& source,
               std::function<LoadedPolicy()> load, const Changed& then);

  EventLoop& loop_;
  Events& events_;
  const SessionTable& sessions_;
  const Grants& grants_;
  const SessionRecords& records_;
  std::map<const Session*, std::deque<Callback>> turns_;
};

}  // namespace sbx
