#pragma once

#include <deque>
#include <optional>
#include <string>

#include "tests/support/inflow.hpp"
#include "tests/support/json_view.hpp"

namespace sbx::test {

/// A client that speaks the protocol as text, and shares no framing with the client library.
class Wire {
 public:
  /// Connects, and says nothing yet.
  explicit Wire(const std::string& socket_path);

  /// The daemon may hang up before it has read everything, which is no error here.
  void send(std::string_view bytes) const;
  /// Returns the whole response, and keeps the notifications that came before it.
  Json call(const std::string& method, const std::string& params = "{}");
  /// The name of the error that the call gets, or "none".
  std::string fault_of(const std::string& method, const std::string& params = "{}");
  /// The parameters of the oldest notification of this name that has not been taken.
  Json await(const std::string& method);
  /// Nothing once the daemon has hung up.
  std::optional<Json> receive();

 private:
  Json require_message();

  Inflow socket_;
  std::deque<Json> kept_;
  int next_id_ = 1;
};

}  // namespace sbx::test
