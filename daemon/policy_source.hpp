#pragma once

#include <map>
#include <string>
#include <vector>

#include "daemon/site.hpp"
#include "policy/policy.hpp"
#include "protocol/session_request.hpp"

namespace sbx {

struct LoadedPolicy {
  Policy policy;
  std::vector<Document> documents;
  GitLayout git;
  std::string stamp;
  /// Each path on the way to a rule, and where it pointed if it was a link.
  std::map<std::string, std::optional<std::string>> links;

  /// The policy files that were there.
  [[nodiscard]] std::vector<std::string> files() const;
  [[nodiscard]] bool links_have_changed() const;
};

/// All that a session's policy is made from, kept so that it can be made again.
class PolicySource {
 public:
  /// Settles the workspace and the other paths. Throws if the workspace is no directory.
  PolicySource(const Site& site, const SessionRequest& request);

  /// With real paths, and always a workspace.
  [[nodiscard]] const SessionOptions& options() const { return options_; }
  [[nodiscard]] const std::string& workspace() const { return setting_.workspace; }
  [[nodiscard]] const Environment& environment() const { return setting_.environment; }
  [[nodiscard]] const std::string& home() const { return setting_.homes.front(); }
  [[nodiscard]] const std::string& temporary_directory() const { return setting_.temporary_directory; }
  void set_temporary_directory(std::string path) { setting_.temporary_directory = std::move(path); }

  /// Overrules the profile of the options, which stay as the session was opened.
  void set_profile(std::string profile) { profile_ = std::move(profile); }

  /// Whether the other would give the same policy as this one gave.
  [[nodiscard]] bool agrees_with(const PolicySource& other, const Policy& policy) const;
  /// Changes whenever one of the policy files does.
  [[nodiscard]] std::string stamp() const;

  /// Reads the disk at length, so it belongs on a worker thread. Throws a PolicyError.
  [[nodiscard]] LoadedPolicy load() const;
  /// The same, from documents that were read before.
  [[nodiscard]] LoadedPolicy resolve(LoadedPolicy loaded) const;
  /// A child session's own policy, from its options.
  [[nodiscard]] LoadedPolicy load_narrowing(const SessionOptions& child) const;
  [[nodiscard]] LoadedPolicy resolve_narrowing(LoadedPolicy loaded) const;

 private:
  void add_places(const Places& places);

  SessionOptions options_;
  std::optional<std::string> profile_;
  Setting setting_;
  std::vector<std::string> user_policies_;
};

}  // namespace sbx
