#include "client/undo/outside_edit.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <map>
#include <variant>

#include "client/undo/no_follow_path.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/undo/file_state.hpp"
#include "platform/undo/undo_content.hpp"
#include "platform/undo/undo_journal.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx {

namespace {

FileState state_with_digest(const std::string& path) {
  FileState state = state_at(AT_FDCWD, path);
  if (state.type == FileType::file && (state.mode & S_IRUSR) != 0)
    state.digest = content_digest(path, NoFollowPath(path).open(O_RDONLY).get());
  return state;
}

}  // namespace

std::string begin_edit(const std::string& folder, const std::vector<std::string>& real_paths,
                       std::int64_t max_bytes) {
  const Fd store = open_file(folder, O_RDONLY | O_DIRECTORY);
  std::map<std::string, FileState> found;
  std::string losses;
  std::int64_t last_object = 0;
  for (const std::string& path : real_paths) {
    // The tool makes the folders on the way.
    for (std::string above = parent_path(path); !host_disk().exists(above); above = parent_path(above))
      found[above] = {};
    FileState& state = found[path] = state_with_digest(path);
    if (state.type != FileType::absent) state.object = ++last_object;
    if (state.type != FileType::file) continue;
    try {
      if (state.size > max_bytes) throw SystemError(ENOSPC, "the edit is past undo.maxMegabytes");
      copy_to_content(NoFollowPath(path).open(O_RDONLY).get(), store.get(), state.object, state.size);
      max_bytes -= state.size;
    } catch (const SystemError& error) {
      losses +=
          journal::line_of(journal::Content{state.object, journal::Content::Fate::lost, 0, error.what()});
    }
  }
  std::string text = folder + '\0' + losses + '\0';
  for (const auto& [path, state] : found) text += journal::line_of(journal::Before{path, state});
  return text;
}

void finish_edit(const std::string& begun) {
  const std::vector<std::string> parts = split(begun, '\0');
  std::string lines;
  for (const std::string& line : split(trim(parts.at(2)), '\n')) {
    const auto before = std::get<journal::Before>(journal::parse(line));
    FileState after = state_with_digest(before.path);
    if (after.type == before.state.type && after.inode == before.state.inode)
      after.object = before.state.object;
    if (after == before.state) continue;
    lines += journal::line_of(before) + journal::line_of(journal::After{before.path, after});
  }
  if (lines.empty()) return remove_undo_folder(parts.front());
  write_all(open_file(parts.front() + "/journal", O_WRONLY | O_APPEND).get(), lines + parts[1]);
}

}  // namespace sbx
