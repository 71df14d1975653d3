#pragma once

#include <string>

namespace sbx {

/// In network order.
inline std::string number_bytes(std::size_t value, std::size_t size) {
  std::string bytes;
  while (size-- > 0) bytes += static_cast<char>(value >> (8 * size));
  return bytes;
}

/// The bytes after their length.
inline std::string with_length(std::size_t size, const std::string& bytes) {
  return number_bytes(bytes.size(), size) + bytes;
}

}  // namespace sbx
