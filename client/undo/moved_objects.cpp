#include "client/undo/moved_objects.hpp"

#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"

namespace sbx {

std::string lasting_directory(const Journal& journal, const std::string& path) {
  std::string above = parent_path(path);
  for (; above != "/"; above = parent_path(above)) {
    const auto noted = journal.paths().find(above);
    if (noted == journal.paths().end()) break;
    const Change& change = noted->second;
    if (change.before.type == FileType::directory && change.after &&
        change.after->type == FileType::directory)
      break;
  }
  return above;
}

std::string parking_place(const Journal& journal, std::int64_t object, const std::string& holder) {
  return child_path(lasting_directory(journal, holder),
                    ".sbx-undo-" + journal.header().run + "/" + std::to_string(object));
}

std::optional<Source> find_moved(const Journal& journal, std::int64_t object, bool force,
                                 const Survey& survey) {
  for (const std::string& holder : journal.holders(object)) {
    const Change& change = journal.paths().at(holder);
    std::vector<std::string> places{parking_place(journal, object, holder)};
    if (change.step != UndoStep::parked && change.step != UndoStep::done) places.push_back(holder);
    // The undo that this journal notes may have been interrupted on its way.
    if (journal.header().author != Author::run) {
      for (const std::string& home : journal.homes(object))
        places.push_back(parking_place(journal, object, home));
    }
    for (const std::string& place : places) {
      try {
        const FileState state = survey.state(place);
        if (state.type == change.after->type &&
            (force || state.type == FileType::directory || state.looks_like(*change.after)))
          return Source{holder, place, state, *change.after};
      } catch (const SystemError& error) {
        // A plan opens no directory, and goes by the journal in one that is closed.
        if (error.error() == EACCES && place == holder)
          return Source{holder, place, *change.after, *change.after};
      }
    }
  }
  return std::nullopt;
}

}  // namespace sbx
