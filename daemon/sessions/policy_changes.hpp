#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/sessions/session.hpp"

namespace sbx {

struct Broker;

struct ChangeOutcome {
  std::exception_ptr failure;             ///< If so, nothing has changed.
  std::string identity{};                 ///< Of the first session that was changed, just after the change.
  std::vector<std::string> ended_runs{};  ///< Those that could not be put under the new policy.
};
using Changed = std::function<void(const ChangeOutcome&)>;

/// The one way in which the policy of an open session changes. It calls back once the change has reached
/// every running command.
class PolicyChanges {
 public:
  explicit PolicyChanges(Broker& broker) : broker_(broker) {}

  /// Reads the policy files again, under another profile if one is given. A broken file keeps the old policy.
  void reload(const std::shared_ptr<Session>& session, const std::optional<std::string>& profile,
              const Changed& then);
  /// Reloads if a policy file has changed.
  void follow_files(const std::shared_ptr<Session>& session, const Changed& then);
  /// Resolves the same rules again if a link on the way to one of them has changed, or the project's policy.
  void relink(const std::shared_ptr<Session>& session, const Changed& then);
  /// Gives these sessions and their descendants the grants that are now theirs, and a new identity.
  void spread(const std::vector<std::shared_ptr<Session>>& changed, const Changed& then);

 private:
  static void skip(Session& session, const Changed& then);
  void replace(const std::shared_ptr<Session>& session, const PolicySource& source,
               std::function<LoadedPolicy()> load, const Changed& then);

  Broker& broker_;
};

}  // namespace sbx
