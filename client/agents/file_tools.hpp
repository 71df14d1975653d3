#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "client/agents/agent.hpp"
#include "client/client.hpp"
#include "policy/files/file_rules.hpp"
#include "protocol/messages/session_request.hpp"

namespace sbx::ctl {

FileRules file_rules_of(Client& client, const SessionRequest& session);

/// One call of a tool with which an agent touches files itself, outside the sandbox.
struct FileCall {
  const Agent& agent;
  std::string name;
  Fields tool;  ///< Its entry in the agent's `tools`.
  Fields input;
  const SessionRequest& session;
  Environment places;  ///< For the agent's `own` paths.

  /// Returns if the session's policy, or else the user, lets the call touch its files, and otherwise throws
  /// what the model is to read. `before_asking` is called when a wait for the user may begin.
  void check(const std::function<void()>& before_asking) const;
  /// The real paths that it may change.
  [[nodiscard]] std::vector<std::string> written() const;
};

}  // namespace sbx::ctl
