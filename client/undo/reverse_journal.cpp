#include "client/undo/reverse_journal.hpp"

#include <fcntl.h>
#include <algorithm>

#include "client/undo/no_follow_path.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/undo/file_state.hpp"
#include "policy/path.hpp"

namespace sbx {

std::int64_t reverse_number(std::string_view name) {
  const std::size_t mark = name.rfind(".u");
  return mark == std::string_view::npos ? 0 : parse_number<std::int64_t>(name.substr(mark + 2)).value_or(0);
}

ReverseJournal::ReverseJournal(const Journal& undone, const UndoPlan& plan, const Survey& survey) {
  const std::string store = parent_path(undone.folder());
  std::int64_t last = 0;
  for (const DirectoryEntry& entry : list_directory(AT_FDCWD, store))
    last = std::max(last, reverse_number(entry.name));
  journal::Header header = undone.header();
  header.author = header.author == Author::undo ? Author::redo : Author::undo;
  header.expires = wall_time_now() + header.lifetime;
  const std::string folder = child_path(store, header.run + ".u" + std::to_string(last + 1));
  try {
    files_ = make_undo_folder(folder, header);
    note(undone, plan);
    // A redo will have to open them too.
    for (const auto& [path, mode] : survey.opened)
      entries_.try_emplace(path, Entry{survey.state(path), survey.state(path)});
    copy_ahead(undone, plan);
    std::string lines;
    for (const auto& [path, entry] : entries_) {
      lines += journal::line_of(journal::Before{path, entry.before, undone.paths().at(path).is_in_cache});
      lines += journal::line_of(journal::After{path, entry.after});
    }
    write_all(files_.journal.get(), lines);
  } catch (const SystemError& error) {
    if (error.error() != EEXIST) remove_undo_folder(folder);
    throw;
  }
}

void ReverseJournal::note(const Journal& undone, const UndoPlan& plan) {
  // A moved object keeps its number, by which both journals find it where it is parked.
  std::map<std::uint64_t, std::int64_t> numbers;
  std::int64_t last_object = undone.last_object();
  for (const auto& [path, task] : plan) {
    if (task.takes_source) numbers[task.source->state.inode] = task.change->before.object;
  }
  for (const auto& [path, task] : plan) {
    if (!task.obstacle.empty()) continue;
    Entry entry{task.present, task.change->before};
    entry.before.object = 0;
    if (task.present.type != FileType::absent)
      entry.before.object = numbers.try_emplace(task.present.inode, ++last_object).first->second;
    entry.after.changed = 0;
    entry.after.digest = 0;
    entry.after.is_tree = task.takes_source && entry.after.type == FileType::directory;
    if (!task.takes_source) entry.after.object = task.is_in_place() ? entry.before.object : 0;
    entries_.emplace(path, std::move(entry));
  }
  for (const auto& [path, task] : plan) {
    if (!task.takes_source || task.source->path == task.source->holder) continue;
    const Entry emptied{{}, undone.paths().at(task.source->holder).before};
    FileState& before = entries_.try_emplace(task.source->holder, emptied).first->second.before;
    before = task.source->state;
    before.object = task.change->before.object;
  }
}

void ReverseJournal::copy_ahead(const Journal& undone, const UndoPlan& plan) {
  const dev_t store = status_of(files_.folder.get()).st_dev;
  for (const auto& [path, task] : plan) {
    if (!task.obstacle.empty()) continue;
    const std::int64_t earlier = task.change->before.object;
    if (task.takes_source && undone.appended(earlier)) copy(task.source->path, earlier);
    if (task.present.type != FileType::file || task.is_vacated) continue;
    // A link will do for a file that loses its only name, and is not changed.
    FileStatus status{};
    if (task.is_in_place()
            ? undone.is_rewritten(earlier)
            : ::lstat(path.c_str(), &status) != 0 || status.st_nlink > 1 || status.st_dev != store)
      copy(path, entries_.at(path).before.object);
  }
}

void ReverseJournal::copy(const std::string& path, std::int64_t object) {
  if (kept_.contains(object)) return;
  try {
    copy_to_content(NoFollowPath(path).open(O_RDONLY).get(), files_.folder.get(), object, INT64_MAX);
  } catch (const SystemError& error) {
    throw SystemError(error.error(), "cannot keep " + printable(path, 400) + " for a redo");
  }
  kept_.insert(object);
}

void ReverseJournal::keep(const std::string& path) {
  const FileState& before = entries_.at(path).before;
  if (before.type != FileType::file || kept_.contains(before.object)) return;
  if (!NoFollowPath(path).link_as_content(files_.folder.get(), before.object)) copy(path, before.object);
  kept_.insert(before.object);
}

/// Without these lines a redo only has to be forced.
void ReverseJournal::append(const std::string& lines) const {
  [[maybe_unused]] const ssize_t written = ::write(files_.journal.get(), lines.data(), lines.size());
}

void ReverseJournal::mark(const std::string& path, UndoStep step) {
  if (step == UndoStep::parked) step = UndoStep::begun;
  append(journal::line_of(journal::Progress{path, step == UndoStep::done ? UndoStep::none : step}));
}

void ReverseJournal::finish(const UndoPlan& plan, RestoredStamps& stamps) {
  std::string lines;
  for (const auto& [path, task] : plan) {
    const FileState& wanted = task.change->before;
    if (!task.obstacle.empty() || wanted.type != FileType::file) continue;
    try {
      const NoFollowPath file(path);
      FileState left = file.state();
      left.object = entries_.at(path).after.object;
      if ((left.mode & S_IRUSR) != 0) left.digest = content_digest(path, file.open(O_RDONLY).get());
      lines += journal::line_of(journal::After{path, left});
      // A file that was only moved back may have been edited on the way.
      if (left.object != 0 && !kept_.contains(left.object) && task.change->after &&
          !stamps.is_same(task.source ? task.source->state : task.present,
                          task.source ? task.source->left : *task.change->after))
        continue;
      const journal::Restored restored{{left.inode, left.changed}, {wanted.inode, wanted.changed}};
      stamps.add(restored);
      lines += journal::line_of(restored);
    } catch (const SystemError&) {
      // Its directory is closed again.
      continue;
    }
  }
  append(lines);
}

}  // namespace sbx
