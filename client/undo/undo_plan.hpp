#pragma once

#include <functional>
#include "client/undo/journal.hpp"

namespace sbx {

constexpr const char* holds_others = "it holds files that the run did not make";

struct UndoOptions {
  std::vector<std::string> paths;  ///< Only these and what is below them; all if it is empty.
  bool force = false;
  bool dry_run = false;

  [[nodiscard]] bool selects(const std::string& path) const;
};

/// What is to be done about one path.
struct UndoTask {
  const Change* change;
  FileState present;
  std::string obstacle{};  ///< A clause; if there is one, the path is left as it is.

  /// Whether the very file that was there still is, so that it can be mended under all its names.
  [[nodiscard]] bool is_in_place() const;
};

using UndoPlan = std::map<std::string, UndoTask>;
/// What stands at a path. It throws a SystemError if that cannot be told.
using Survey = std::function<FileState(const std::string& path)>;

/// Whether the run may have left the path other than it found it.
bool may_differ(const Journal& journal, const Change& change);
/// Whether the file that is at the path now has the content that was kept of the object.
bool has_kept_content(const Journal& journal, std::int64_t object, const std::string& path);

/// The selected paths that are not as they were before the run. It changes nothing.
UndoPlan plan_undo(const Journal& journal, const UndoOptions& options, const Survey& survey);

/// The path that still holds a file which the run moved and did not otherwise change; empty if none does.
std::string find_holder(const Journal& journal, std::int64_t object, bool force, const Survey& survey);

/// Leaves each path that holds a moved file which cannot go back, since removing it would lose that file.
void spare_holders(const Journal& journal, UndoPlan& plan);

}  // namespace sbx
