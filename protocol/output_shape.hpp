#pragma once

#include <cstdint>
#include <string>

namespace sbx {

/// The most output that a model is to be shown.
struct OutputLimits {
  std::int64_t lines = 1000;
  std::int64_t line_length = 2000;  ///< In characters.
  std::int64_t bytes = 40'000;

  bool operator==(const OutputLimits&) const = default;
};

/// What shaping did to a run's output.
struct OutputCuts {
  std::int64_t total_bytes = 0;  ///< As the command wrote them.
  std::int64_t total_lines = 0;
  std::int64_t omitted_lines = 0;    ///< Between the head and the tail.
  std::int64_t shortened_lines = 0;  ///< Of those that are shown.
  std::int64_t omitted_bytes = 0;    ///< Of text, in both; terminal escapes do not count.

  bool operator==(const OutputCuts&) const = default;
};

}  // namespace sbx
