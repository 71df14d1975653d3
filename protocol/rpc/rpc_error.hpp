#pragma once

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>

#include "policy/names.hpp"

namespace sbx {

/// Clients rely on the names, so one is only ever added.
enum class Fault : std::uint8_t {
  parse_error,
  invalid_request,
  unknown_method,
  invalid_params,
  internal_error,
  hello_required,
  unsupported_protocol,
  unsupported_capability,
  forbidden,
  limit_exceeded,
  invalid_policy,
  unknown_session,
  session_conflict,
  unknown_run,
  backend_unavailable,
  shutting_down,
  busy,
  unknown_question,
  question_closed,
  stale_policy,
  invalid_choice,
  unknown_grant,
  not_grantable,
  ledger_unavailable,
  stale_run,
  unknown_action,
  disconnected,  ///< Raised by the client library; never on the wire.
};

template <>
struct Names<Fault> {
  static constexpr std::array list{"parse-error",
                                   "invalid-request",
                                   "unknown-method",
                                   "invalid-params",
                                   "internal-error",
                                   "hello-required",
                                   "unsupported-protocol",
                                   "unsupported-capability",
                                   "forbidden",
                                   "limit-exceeded",
                                   "invalid-policy",
                                   "unknown-session",
                                   "session-conflict",
                                   "unknown-run",
                                   "backend-unavailable",
                                   "shutting-down",
                                   "busy",
                                   "unknown-question",
                                   "question-closed",
                                   "stale-policy",
                                   "invalid-choice",
                                   "unknown-grant",
                                   "not-grantable",
                                   "ledger-unavailable",
                                   "stale-run",
                                   "unknown-action",
                                   "disconnected"};
};

class RpcError : public std::runtime_error {
 public:
  RpcError(Fault fault, const std::string& message) : std::runtime_error(message), fault_(fault) {}
  [[nodiscard]] Fault fault() const { return fault_; }

  /// JSON-RPC's number: its own for the five that it defines, and one for all of ours.
  [[nodiscard]] int code() const {
    constexpr std::array standard{-32700, -32600, -32601, -32602, -32603};
    const auto index = static_cast<std::size_t>(fault_);
    return index < standard.size() ? standard.at(index) : -32000;
  }

 private:
  Fault fault_;
};

}  // namespace sbx
