#pragma once

#include <optional>
#include <string>
#include <vector>

namespace sbx {

/// Each is empty where no layer has set it.
struct UndoRules {
  std::optional<bool> enabled;
  std::optional<double> megabytes;
  std::optional<double> days;
  std::optional<bool> snapshots;
  std::vector<std::string> exclude;  ///< As they were written.

  [[nodiscard]] bool is_on() const { return enabled.value_or(true); }
  [[nodiscard]] bool takes_snapshots() const { return snapshots.value_or(true); }
  [[nodiscard]] double max_megabytes() const { return megabytes.value_or(1024); }
  [[nodiscard]] double max_days() const { return days.value_or(7); }
  /// Takes what a later layer has set.
  void take(const UndoRules& later) {
    if (later.enabled) enabled = later.enabled;
    if (later.megabytes) megabytes = later.megabytes;
    if (later.days) days = later.days;
    if (later.snapshots) snapshots = later.snapshots;
    exclude.insert(exclude.end(), later.exclude.begin(), later.exclude.end());
  }
};

}  // namespace sbx
