#include "client/undo/change_list.hpp"

#include <fcntl.h>
#include <algorithm>
#include "client/undo/no_follow_path.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/diff/unified_diff.hpp"
#include "policy/logins/stored_secrets.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

bool is_no_change(const std::string& path, const NetChange& change) {
  if (!change.after || !change.after->looks_like(change.before) || change.after->is_tree) return false;
  if (change.before.type != FileType::file) return true;
  // It was opened for writing. Once it has changed again, only its size and time can tell.
  try {
    return !NoFollowPath(path).state().looks_like(change.before) ||
           has_kept_content(*change.first, change.before.object, path, {});
  } catch (const SystemError&) {
    return false;
  }
}

Fd earlier_content(const std::string& path, const NetChange& change) {
  const std::int64_t object = change.before.object;
  if (change.before.type != FileType::file) return {};
  if (change.first->has_content(object)) return change.first->content(object);
  const auto source = find_moved(*change.first, object, change.first->appended(object).has_value(), {});
  if (!source || change.first->is_lost(object))
    throw SystemError(ENOENT, "what " + path + " held was not kept");
  return NoFollowPath(source->path).open(O_RDONLY);
}

}  // namespace

std::string_view NetChange::word() const {
  if (!after) return "unknown";
  if (before.type == FileType::absent) return "created";
  if (after->type == FileType::absent) return "removed";
  if (after->type != before.type || after->is_tree) return "replaced";
  const bool rewritten =
      before.type == FileType::file &&
      (after->inode != before.inode || after->size != before.size || first->is_rewritten(before.object));
  if (rewritten || after->target != before.target) return "modified";
  return after->mode != before.mode ? "mode" : "touched";
}

bool NetChange::is_kept() const {
  return before.type != FileType::file || first->has_content(before.object) ||
         (!first->is_lost(before.object) && !first->holders(before.object).empty());
}

std::map<std::string, NetChange> list_changes(const std::vector<const Journal*>& journals,
                                              const UndoOptions& options) {
  std::map<std::string, NetChange> changes;
  for (const Journal* one : journals) {
    const Journal& journal = *one;
    for (const auto& [path, change] : journal.paths()) {
      if (!options.selects(path) || !journal.may_differ(change)) continue;
      NetChange& net = changes.try_emplace(path, NetChange{&journal, change.before, {}}).first->second;
      net.after = change.after;
      net.is_in_cache = change.is_in_cache;
      if (!change.after || change.after->object == 0 || change.after->object == change.before.object)
        continue;
      if (const auto homes = journal.homes(change.after->object); !homes.empty())
        net.moved_from = homes.front();
    }
  }
  std::erase_if(changes, [](const auto& entry) { return is_no_change(entry.first, entry.second); });
  return changes;
}

std::string diff_of(const std::string& path, const NetChange& change) {
  constexpr std::int64_t largest = std::int64_t{8} << 20;
  try {
    const FileState present = NoFollowPath(path).state();
    if (change.before.type != FileType::file && present.type != FileType::file) return "";
    if (std::max(present.size, change.before.size) > largest)
      return "Files of more than 8 MiB are not compared: " + printable(path) + "\n";
    const Fd before = earlier_content(path, change);
    const Fd after = present.type == FileType::file ? NoFollowPath(path).open(O_RDONLY) : Fd();
    const auto text = [&](const Fd& file, const FileState& state) -> std::optional<std::string> {
      if (!file) return std::nullopt;
      return with_secrets_masked(read_all(file.get(), static_cast<std::size_t>(state.size)),
                                 std::string(base_name(path)));
    };
    return unified_diff(printable(path), text(before, change.before), text(after, present));
  } catch (const SystemError& error) {
    return "Cannot compare " + printable(path) + ": " + printable(error.what()) + "\n";
  }
}

}  // namespace sbx
