#pragma once

#include "daemon/sessions/session.hpp"
#include "protocol/messages/run_request.hpp"

namespace sbx {

/// What a run is to do: its request, with a declared command filled in.
struct RunSpec {
  /// Throws `invalid-params` if the values do not fit what the session's policy declares.
  RunSpec(RunRequest asked, const Session& session);
  /// A call of one of the session's actions, by the run `caller`. Throws `unknown-action` or
  /// `invalid-params`.
  RunSpec(const DeclaredCall& call, const std::string& caller, const Session& session);

  /// Under these rules: whether it may leave the sandbox. Nothing if it is to run inside.
  [[nodiscard]] std::optional<Leaving> leaving(const CommandRules& rules) const;
  /// Under these rules, with the question of leaving counted in.
  [[nodiscard]] PartDecision judge(const CommandRules& rules) const;
  /// Throws unless its paths still lead where they did. Commands may have changed them while a question
  /// waited.
  void check_again(const Session& session) const;
  /// A search counts as one only where that makes it faster: beside a file that it may not read.
  [[nodiscard]] Session::Work work(const Session& session) const;
  /// The shell command that would start it again, not yet masked.
  [[nodiscard]] std::string restart_line(const Session& session) const;
  [[nodiscard]] const std::string& directory() const { return request.session.directory; }

  struct Called {
    std::string name;
    std::string caller;
    HostAction action;  ///< As it was then.
  };

  RunRequest request;
  std::optional<DeclaredCommand> declared;  ///< As it was when it was filled in.
  std::optional<Called> called;
  bool is_outside = false;
  std::string text;      ///< With its secrets.
  std::string discreet;  ///< Without the values whose names mark them as secrets, and not yet masked.

 private:
  [[nodiscard]] FilledCommand fill(const Session& session) const;

  std::string callers_directory_;
};

}  // namespace sbx
