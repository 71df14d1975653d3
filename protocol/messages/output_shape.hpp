#pragma once

#include <array>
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

struct OutputLimitRange {
  std::int64_t OutputLimits::* limit;
  const char* field;
  const char* option;  ///< Of sbxctl, whose errors should name what was typed.
  std::int64_t least, most;
};

constexpr std::array<OutputLimitRange, 3> output_limit_ranges{{
    {&OutputLimits::lines, "lines", "--max-lines", 3, 1'000'000},
    {&OutputLimits::line_length, "lineLength", "--max-line-length", 40, 1'000'000},
    {&OutputLimits::bytes, "bytes", "--max-bytes", 200, std::int64_t{4} << 20},
}};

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
