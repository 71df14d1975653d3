#pragma once

#include <map>
#include <string>
#include <vector>

#include "daemon/secrets/secret_search.hpp"
#include "daemon/sessions/link_watch.hpp"
#include "daemon/sessions/project_policy.hpp"
#include "daemon/startup/daemon_paths.hpp"
#include "policy/load/amendment.hpp"
#include "policy/load/policy.hpp"
#include "protocol/messages/session_request.hpp"

namespace sbx {

struct LoadedPolicy {
  Policy policy;
  std::vector<Document> documents;
  Project project;
  ProjectSurvey survey;
  /// None is dropped until a reload, since a command may still hold one that has been removed.
  SecretFiles secret_files;
  std::string stamp;
  std::vector<std::string> warnings;
  std::string project_stamp;
  std::string project_file;            ///< Empty if the project has no policy.
  std::vector<std::string> untrusted;  ///< What was left out of it.
  LinkWatch links;

  /// The policy files that were there.
  [[nodiscard]] std::vector<std::string> files() const;
};

/// All that a session's policy is made from, kept so that it can be made again.
class PolicySource {
 public:
  /// Settles the workspace and the other paths. Throws if the workspace is no directory.
  PolicySource(const DaemonPaths& paths, const SessionRequest& request);

  /// With real paths, and always a workspace.
  [[nodiscard]] const SessionOptions& options() const { return options_; }
  [[nodiscard]] const std::string& workspace() const { return setting_.workspace; }
  [[nodiscard]] const Environment& environment() const { return setting_.environment; }
  [[nodiscard]] const std::string& home() const { return setting_.homes.front(); }
  [[nodiscard]] const std::string& temporary_directory() const { return setting_.temporary_directory; }
  [[nodiscard]] const std::string& private_home() const { return setting_.private_home; }
  [[nodiscard]] const std::string& output_directory() const { return setting_.output_directory; }
  [[nodiscard]] const std::string& client_program() const { return setting_.client_program; }
  [[nodiscard]] const ProjectPolicy& project() const { return project_; }
  void set_own_directories(std::string temporary, std::string home, std::string output) {
    setting_.output_directory = std::move(output);
    setting_.temporary_directory = std::move(temporary);
    setting_.private_home = std::move(home);
  }
  /// Throws a PolicyError if there is no such profile.
  void require_profile(const std::string& name) const;
  /// Whether resolving the same documents again would give another policy: a link on the way to a rule has
  /// changed, or the project's policy has.
  [[nodiscard]] bool has_drifted(const LoadedPolicy& loaded) const {
    return project_.stamp() != loaded.project_stamp || loaded.links.has_changed();
  }

  /// Overrules the profile of the options, which stay as the session was opened.
  void set_profile(std::string profile) { profile_ = std::move(profile); }

  [[nodiscard]] const std::optional<std::string>& profile() const { return profile_; }
  /// Whether the other would give the same policy as this one gave.
  [[nodiscard]] bool agrees_with(const PolicySource& other, const Policy& policy) const;
  /// Changes whenever one of the policy files does.
  [[nodiscard]] std::string stamp(const Policy& policy) const;

  /// Reads the disk at length, so it belongs on a worker thread. Throws a PolicyError.
  /// With `earlier`, edits to the files since then count only as far as they narrow.
  [[nodiscard]] LoadedPolicy load(const LoadedPolicy* earlier = nullptr) const;
  /// The same, from documents that were read before.
  [[nodiscard]] LoadedPolicy resolve(LoadedPolicy loaded) const;
  /// A child session's own policy, from its options.
  [[nodiscard]] LoadedPolicy load_narrowing(const SessionOptions& child,
                                            const LoadedPolicy* earlier = nullptr) const;
  [[nodiscard]] LoadedPolicy resolve_narrowing(LoadedPolicy loaded) const;

 private:
  void add_places(const Places& places);

  SessionOptions options_;
  std::optional<std::string> profile_;
  Setting setting_;
  ProjectPolicy project_;
  std::vector<std::string> user_policies_;
};

}  // namespace sbx
