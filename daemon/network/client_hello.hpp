#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "policy/network/host.hpp"

namespace sbx {

struct ClientHello {
  enum class State : std::uint8_t { incomplete, not_tls, malformed, whole };
  State state;
  std::optional<Host> server_name{};
  /// Whether HTTP/1.1 is among the protocols that it offers; nothing if it names none.
  std::optional<bool> offers_http{};
};

constexpr std::size_t max_greeting_bytes = 65536;

/// Reads the server name from the first bytes that a client sends, however it cuts them into records.
ClientHello read_tls_greeting(std::string_view bytes);

}  // namespace sbx
