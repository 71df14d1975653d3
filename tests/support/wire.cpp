#include "tests/support/wire.hpp"

#include <algorithm>

#include "platform/posix/system_error.hpp"
#include "platform/posix/unix_socket.hpp"

namespace sbx::test {

Wire::Wire(const std::string& socket_path) : socket_{try_connect(socket_path)} {
  if (!socket_.fd) throw SystemError(errno, "cannot connect to " + socket_path);
}

void Wire::send(std::string_view bytes) const {
  try {
    send_all(socket_.fd.get(), bytes);
  } catch (const SystemError& error) {
    if (error.error() != EPIPE && error.error() != ECONNRESET) throw;
  }
}

std::optional<Json> Wire::receive() {
  const auto line = socket_.line();
  return line ? std::optional(Json(*line)) : std::nullopt;
}

Json Wire::require_message() {
  if (auto message = receive()) return std::move(*message);
  throw std::runtime_error("the daemon hung up");
}

Json Wire::call(const std::string& method, const std::string& params) {
  const std::string id = std::to_string(next_id_++);
  send(R"({"jsonrpc":"2.0","id":)" + id + R"(,"method":)" + to_wire(method) + R"(,"params":)" + params +
       "}\n");
  for (;;) {
    Json message = require_message();
    if (message.has("id") && message["id"].dump() == id) return message;
    kept_.push_back(std::move(message));
  }
}

std::string Wire::fault_of(const std::string& method, const std::string& params) {
  const Json response = call(method, params);
  return response.has("error") ? response["error"]["data"]["name"].text() : "none";
}

Json Wire::await(const std::string& method) {
  const auto wanted = [&](const Json& message) {
    return message.has("method") && message["method"].text() == method;
  };
  for (;; kept_.push_back(require_message())) {
    const auto found = std::ranges::find_if(kept_, wanted);
    if (found == kept_.end()) continue;
    Json params = (*found)["params"];
    kept_.erase(found);
    return params;
  }
}

}  // namespace sbx::test
