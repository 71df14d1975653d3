#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "daemon/startup/daemon_paths.hpp"
#include "platform/backend/backend.hpp"
#include "policy/load/grant.hpp"
#include "policy/load/policy.hpp"

namespace sbx {

/// Hands out only back ends that a probe has proven on this machine.
class Backends {
 public:
  explicit Backends(const DaemonPaths& paths);

  /// The named one, or else the best. Throws `backend-unavailable`, with each one's reason.
  /// The first use of a back end waits for its probe, which takes a few milliseconds.
  Backend& choose(const std::optional<std::string>& name);

 private:
  void prove(Backend& backend);

  std::vector<std::unique_ptr<Backend>> all_;
  std::set<const Backend*> proven_;
  const DaemonPaths& paths_;
};

/// For each setting of the policy that the back end cannot hold: its name, the reason and the remedy.
std::vector<std::string> objections(const DaemonPaths& paths, const Backend& backend, const Policy& policy);
/// The part of those that its supervisors do not look at.
std::vector<std::string> objections_to_settings(const DaemonPaths& paths, const Backend& backend,
                                                const Policy& policy);
/// Throws `backend-unavailable` if sbx has fallen back on a back end that the user must accept, and has not.
void require_consent(const Backend& backend, const Policy& policy, const std::string& policy_file);

/// As the sentence of an error.
std::string explain_objections(const Backend& backend, const std::vector<std::string>& objections);
/// Why granting this would give nothing under the back end, with the remedy; empty if it would work.
std::string futility_of(const Backend& backend, const Permission& permission);

}  // namespace sbx
