#pragma once

#include <string_view>

namespace sbx {

/// Reads a binary message from its front. Past the end it gives nothing, and remembers that it failed.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(std::size_t size) {
    failed_ = failed_ || size > rest_.size();
    const std::string_view taken = failed_ ? "" : rest_.substr(0, size);
    rest_.remove_prefix(failed_ ? rest_.size() : size);
    return taken;
  }
  /// In network order.
  std::size_t number(std::size_t size) {
    std::size_t value = 0;
    for (const char byte : take(size)) value = (value << 8U) | static_cast<unsigned char>(byte);
    return value;
  }
  /// The bytes after a length of `size` bytes.
  std::string_view counted(std::size_t size) { return take(number(size)); }

  [[nodiscard]] std::size_t left() const { return rest_.size(); }
  [[nodiscard]] bool failed() const { return failed_; }

 private:
  std::string_view rest_;
  bool failed_ = false;
};

}  // namespace sbx
