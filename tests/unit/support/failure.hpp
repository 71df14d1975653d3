#pragma once

// What a call throws, as text: Catch2 2 and 3 name their matchers differently.

#include <functional>
#include <ostream>
#include <string>

#include "policy/policy_error.hpp"
#include "protocol/rpc/rpc_error.hpp"

namespace sbx {

inline std::string policy_error_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const PolicyError& error) {
    return error.what();
  }
  return "no error";
}

/// As in `invalid-params: "cwd" is missing`.
inline std::string rpc_error_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const RpcError& error) {
    return std::string(name_of(error.fault())) + ": " + error.what();
  }
  return "no error";
}

/// `CHECK(text == Holding{"part"})` prints both sides when it fails.
struct Holding {
  std::string part;

  friend bool operator==(const std::string& text, const Holding& wanted) {
    return text.find(wanted.part) != std::string::npos;
  }
  friend bool operator!=(const std::string& text, const Holding& wanted) { return !(text == wanted); }
  friend std::ostream& operator<<(std::ostream& stream, const Holding& wanted) {
    return stream << "a text that holds \"" << wanted.part << '"';
  }
};

}  // namespace sbx
