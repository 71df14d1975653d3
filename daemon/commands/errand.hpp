#pragma once

#include "daemon/session.hpp"
#include "protocol/run_request.hpp"

namespace sbx {

/// What a run is to do: its request, with a declared command filled in.
struct Errand {
  /// Throws `invalid-params` if the values do not fit what the session's policy declares.
  Errand(RunRequest asked, const Session& session);

  /// Under these rules: whether it may leave the sandbox. Nothing if it is to run inside.
  [[nodiscard]] std::optional<Leaving> leaving(const CommandRules& rules) const;
  /// Under these rules, with the question of leaving counted in.
  [[nodiscard]] PartDecision judge(const CommandRules& rules) const;
  [[nodiscard]] const std::string& directory() const { return request.session.directory; }

  RunRequest request;
  std::optional<DeclaredCommand> declared;  ///< As it was when it was filled in.
  bool is_outside = false;
  std::string text;  ///< With its secrets.
};

}  // namespace sbx
