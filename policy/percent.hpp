#pragma once

#include "policy/text.hpp"

namespace sbx {

/// Undoes escapes such as `%2f`. A percent sign that starts none stays.
inline std::string percent_decoded(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    const auto byte = text.front() == '%' && text.size() >= 3
                          ? parse_number<std::uint8_t>(text.substr(1, 2), 16)
                          : std::nullopt;
    decoded += byte ? static_cast<char>(*byte) : text.front();
    text.remove_prefix(byte ? 3 : 1);
  }
  return decoded;
}

}  // namespace sbx
