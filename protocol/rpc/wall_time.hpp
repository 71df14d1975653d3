#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sbx {

/// Milliseconds since 1970, UTC.
using WallTime = std::int64_t;

WallTime wall_time_now();
/// As in 2026-01-31T09:30:00.250Z.
std::string format_time(WallTime time);
/// Seconds in a text such as `90`, `15m` or `1h30m`, with the units s, m, h, d and w.
std::optional<std::int64_t> parse_duration(std::string_view text);
/// A duration before `now`, or a date with or without a time: local, unless it ends in Z.
std::optional<WallTime> parse_time(std::string_view text, WallTime now);

}  // namespace sbx
