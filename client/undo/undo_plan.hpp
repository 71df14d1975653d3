#pragma once

#include "client/undo/journal.hpp"
#include "client/undo/moved_objects.hpp"
#include "client/undo/restored_stamps.hpp"
#include "client/undo/survey.hpp"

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
  std::string obstacle{};          ///< A clause; if there is one, the path is left as it is.
  std::optional<Source> source{};  ///< If what was here has been moved.
  bool takes_source = false;       ///< It comes back by a rename. Else its holder stays as it is.
  bool is_vacated = false;         ///< What is here is another task's source, and leaves by a rename.

  /// Whether the very file that was there still is, so that it can be mended under all its names.
  [[nodiscard]] bool is_in_place() const;
  /// Whether what is here must go before the path can be restored.
  [[nodiscard]] bool is_in_the_way() const;
};

using UndoPlan = std::map<std::string, UndoTask>;

/// The selected paths that are not as they were before the run. It changes nothing. Paths in `passed` are
/// left out.
UndoPlan plan_undo(const Journal& journal, const UndoOptions& options, const Survey& survey,
                   RestoredStamps& stamps, const std::set<std::string>& passed);
/// The steps of the plan that have no obstacle.
std::vector<Survey::Step> steps_of(const Journal& journal, const UndoPlan& plan, const Survey& survey);

/// Whether the file that is at the path has the content that was kept of the object.
bool has_kept_content(const Journal& journal, std::int64_t object, const std::string& path,
                      const Survey& survey);

}  // namespace sbx
