#pragma once

#include "tests/unit/support/fake_account.hpp"

namespace sbx {

/// A policy with only these members of `network`.
inline std::string network_policy(const std::string& members) { return R"({"network": {)" + members + "}}"; }

/// `allowed`, `ask` if the user's yes could change the refusal, or `never`.
inline std::string ruling(const NetworkDecision& decision) {
  if (decision.allowed) return "allowed";
  return decision.grantable ? "ask" : "never";
}

inline std::string ruling(const NetworkRules& rules, std::string_view destination) {
  return ruling(rules.decide(Destination::parse(destination).value()));
}

struct NetworkAccount : FakeAccount {
  NetworkAccount() { setting.broker_sockets = {"/run/user/1/sbx"}; }

  NetworkRules network(const std::string& user, const std::string& option = "") {
    return resolve(network_policy(user), network_policy(option)).network;
  }
};

}  // namespace sbx
