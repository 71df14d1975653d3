#pragma once

#include <string>
#include <vector>

#include "daemon/site.hpp"
#include "policy/policy.hpp"
#include "protocol/session_request.hpp"

namespace sbx {

struct LoadedPolicy {
  Policy policy;
  std::vector<std::string> files;  ///< The policy files that were there.
  std::string stamp;
};

/// All that a session's policy is made from, kept so that it can be made again.
class PolicySource {
 public:
  /// Settles the workspace and the other paths. Throws if the workspace is no directory.
  PolicySource(const Site& site, const SessionRequest& request);

  /// With real paths, and always a workspace.
  [[nodiscard]] const SessionOptions& options() const { return options_; }
  [[nodiscard]] const std::string& workspace() const { return setting_.workspace; }
  [[nodiscard]] const std::string& home() const { return setting_.homes.front(); }
  [[nodiscard]] const std::string& temporary_directory() const { return setting_.temporary_directory; }
  void set_temporary_directory(std::string path) { setting_.temporary_directory = std::move(path); }

  /// Whether the other would give the same policy as this one gave.
  [[nodiscard]] bool agrees_with(const PolicySource& other, const Policy& policy) const;
  /// Changes whenever one of the policy files does.
  [[nodiscard]] std::string stamp() const;

  /// Reads the disk at length, so it belongs on a worker thread. Throws a PolicyError.
  [[nodiscard]] LoadedPolicy load() const;

 private:
  void add_places(const Places& places);

  SessionOptions options_;
  Setting setting_;
  std::vector<std::string> user_policies_;
};

}  // namespace sbx
