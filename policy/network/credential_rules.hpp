#pragma once

#include <map>

#include "policy/network/network_rules.hpp"

namespace sbx {

/// One thing that a login would be used for.
struct LoginAct {
  /// HTTP's, or one of READ, PUSH, FORCE-PUSH, DELETE-REF, SSH and SIGN.
  std::string method;
  Destination destination;
  std::string path{};  ///< Without the query. For a ref: the repository's, then the ref's name.

  /// The pattern that matches only this.
  [[nodiscard]] std::string text() const;
};

/// `[METHOD ]HOST[/PATH]`, where a `*` in the path stands for any text.
struct LoginPattern {
  std::string method;
  HostPattern host;
  std::string path;

  /// Several may be joined by " and ". Throws a PolicyError that says what to write.
  static std::vector<LoginPattern> parse(std::string_view text, bool may_be_everything);
  [[nodiscard]] bool matches(const LoginAct& act, Effect effect) const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] LoginAct example() const { return {method.empty() ? "POST" : method, host.example(), path}; }
};

struct LoginRule {
  LoginPattern pattern;
  Effect effect;
  std::string origin;
};

/// The policy's `credentials`.
struct CredentialRules {
  std::vector<LoginRule> rules;
  std::map<std::string, std::vector<std::string>> variables;  ///< Each one's hosts.

  /// A denial wins.
  [[nodiscard]] NetworkDecision decide(const LoginAct& act) const;
  /// For all that a grant's target names.
  [[nodiscard]] NetworkDecision decide(std::string_view patterns) const;
};

}  // namespace sbx
