#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

namespace sbx {

/// The latest output of a job. An offset counts from its first byte, also when that has been dropped.
class JobLog {
 public:
  static constexpr std::int64_t capacity = std::int64_t{4} << 20;

  void add(std::string_view bytes);

  [[nodiscard]] std::int64_t start() const { return std::max<std::int64_t>(end_ - capacity, 0); }
  [[nodiscard]] std::int64_t end() const { return end_; }
  /// Up to `limit` bytes from an offset between the start and the end.
  [[nodiscard]] std::string read(std::int64_t offset, std::size_t limit) const;

 private:
  std::deque<std::string> blocks_;  ///< All but the last are full.
  std::int64_t first_block_ = 0;
  std::int64_t end_ = 0;
};

}  // namespace sbx
