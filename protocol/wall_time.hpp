#pragma once

#include <cstdint>
#include <string>

namespace sbx {

/// Milliseconds since 1970, UTC.
using WallTime = std::int64_t;

WallTime wall_time_now();
/// As in 2026-01-31T09:30:00.250Z.
std::string format_time(WallTime time);

}  // namespace sbx
