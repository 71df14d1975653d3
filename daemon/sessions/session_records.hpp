#pragma once

#include "daemon/sessions/session.hpp"
#include "daemon/startup/daemon_paths.hpp"

namespace sbx {

/// The named sessions that have not been closed, one file each. They outlast the daemon.
class SessionRecords {
 public:
  struct Record {
    SessionRequest request;  ///< Its environment has only the variables that the policy depends on.
    std::optional<std::string> profile;  ///< The user may have switched it.
  };

  explicit SessionRecords(const DaemonPaths& paths)
      : paths_(paths), folder_(paths.places.state + "/sessions") {}

  /// Returns once it would survive a loss of power.
  void save(const Session& session, const std::optional<std::string>& profile) const;
  [[nodiscard]] bool has(const std::string& name) const;
  /// Throws if it is there and cannot be read.
  [[nodiscard]] std::optional<Record> find(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> names() const;
  /// Also its descendants. Returns all their names.
  [[nodiscard]] std::vector<std::string> forget(const std::string& name) const;

 private:
  const DaemonPaths& paths_;
  std::string folder_;
};

}  // namespace sbx
