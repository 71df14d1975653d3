#pragma once

#include <cstdint>
#include <optional>

namespace sbx {

/// For all processes of one run together. Each is empty where no layer has set it.
struct RunLimits {
  using Limit = std::optional<std::int64_t>;

  Limit megabytes;
  Limit processes;

  bool operator==(const RunLimits&) const = default;
  [[nodiscard]] bool any() const { return megabytes || processes; }
  /// The lowest of all layers holds, so a limit only ever narrows.
  void take(const RunLimits& other) {
    if (is_lower(other.megabytes, megabytes)) megabytes = other.megabytes;
    if (is_lower(other.processes, processes)) processes = other.processes;
  }
  [[nodiscard]] bool is_tighter_than(const RunLimits& other) const {
    return is_lower(megabytes, other.megabytes) || is_lower(processes, other.processes);
  }

 private:
  static bool is_lower(Limit one, Limit other) { return one && (!other || *one < *other); }
};

}  // namespace sbx
