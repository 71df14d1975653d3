#pragma once

#include "policy/network/credential_rules.hpp"
#include "policy/violation/violation.hpp"

namespace sbx {

/// The parts of an HTTP request that tell what it does.
struct RequestFacts {
  std::string method;
  Destination destination;
  std::string target;
  std::string content_type{};
  /// It upgrades the connection, or names another method.
  bool is_opaque = false;
  bool is_encoded = false;  ///< Its body, as git's and npm's often is, so that it cannot be judged.
};

struct RefUpdate {
  std::string name;
  std::string before;  ///< Empty for a ref that is made.
  std::string after;   ///< Empty for one that is deleted.
  bool keeps_history = false;
};

/// What using a login would do.
struct LoginUse {
  LoginAct act;
  std::vector<RefUpdate> refs{};

  [[nodiscard]] bool only_reads() const { return act.method == "READ"; }
  /// A push is allowed by a rule on its request, or by one on each of its refs.
  [[nodiscard]] NetworkDecision decide(const CredentialRules& rules) const;
  /// It starts with the host.
  [[nodiscard]] std::string target() const;
  [[nodiscard]] Violation violation(const NetworkDecision& refusal) const;
};

/// How much of a body is read before its request is judged.
constexpr std::size_t max_judged_body = std::size_t{1} << 20U;

/// Nothing if it takes more of the body to tell, which is never so if `is_all` or there is that much.
std::optional<LoginUse> use_of(const RequestFacts& request, std::string_view body, bool is_all);

}  // namespace sbx
