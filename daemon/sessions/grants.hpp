#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/sessions/policy_changes.hpp"

namespace sbx {

/// The grants that last for a session, for a time or for always. Only the user makes them.
class Grants {
 public:
  explicit Grants(Broker& broker);

  /// One that is not in force yet.
  Grant draft(const Session& session, Effect effect, Permission permission, Span span);
  /// Throws `not-grantable` if it would have no effect. One for always is stored before it takes effect.
  void add(const std::shared_ptr<Session>& session, const Grant& grant, const Changed& then);
  /// Throws `unknown-grant`.
  void revoke(const std::string& id, const Changed& then);
  void session_closed(const Session& session);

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

  Broker& broker_;
  std::vector<Grant> grants_;
  std::map<std::string, Clock::time_point> deadlines_;  ///< By id, for those that expire.
  Timer expiry_;
};

}  // namespace sbx
