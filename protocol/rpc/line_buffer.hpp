#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace sbx {

/// The longest line that a client may send.
constexpr std::size_t max_request_bytes = std::size_t{16} << 20U;
/// The longest line that sbx's own programs accept from each other.
constexpr std::size_t max_reply_bytes = std::size_t{256} << 20U;

/// Cuts a stream of bytes into lines.
class LineBuffer {
 public:
  explicit LineBuffer(std::size_t limit) : limit_(limit) {}

  void append(std::string_view bytes);
  /// The next whole line that is not blank, valid until the next call. Throws `limit-exceeded`.
  std::optional<std::string_view> next();

 private:
  std::size_t limit_;
  std::string bytes_;
  std::size_t start_ = 0;
  std::size_t searched_ = 0;
};

}  // namespace sbx
