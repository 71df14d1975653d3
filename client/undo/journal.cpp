#include "client/undo/journal.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <chrono>
#include <cstdio>
#include <thread>
#include <utility>
#include "platform/posix/system_error.hpp"
#include "platform/undo/file_state.hpp"
#include "platform/undo/undo_content.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/rpc_error.hpp"

namespace sbx {
namespace {

std::optional<journal::Record> read_record(std::string_view line) {
  try {
    return journal::parse(line);
  } catch (const RpcError& error) {
    if (error.fault() == Fault::unsupported_protocol) throw;
    return std::nullopt;
  }
}

std::vector<std::string> paths_of(const std::multimap<std::int64_t, std::string>& index,
                                  std::int64_t object) {
  std::vector<std::string> paths;
  for (auto [entry, end] = index.equal_range(object); entry != end; ++entry) paths.push_back(entry->second);
  return paths;
}

/// The daemon takes the lock for a moment, to see whether the folder is in use.
bool try_lock(const Fd& file) {
  for (int attempt = 0; attempt < 4; ++attempt) {
    if (::flock(file.get(), LOCK_EX | LOCK_NB) == 0) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return false;
}

}  // namespace

Journal::Journal(std::string folder)
    : folder_(std::move(folder)),
      file_(open_file(folder_ + "/journal", O_RDWR | O_APPEND)),
      in_use_(!try_lock(file_)) {
  const std::string text = read_all(file_.get());
  ends_torn_ = !text.ends_with('\n');
  for (const std::string& line : split(text, '\n')) {
    if (line.empty()) continue;
    auto record = read_record(line);
    if (!record && (line.starts_with(R"({"undo")") || header_.author != Author::run)) continue;
    take(record ? std::move(*record) : journal::Gap{"a line of its journal is damaged"});
  }
  for (const std::int64_t object : list_contents(folder_)) kept_.insert(object);
  index_objects();
}

void Journal::index_objects() {
  using Fate = journal::Content::Fate;
  for (const auto& [path, change] : paths_) {
    last_object_ = std::max(last_object_, change.before.object);
    if (change.after && change.after->object != 0 &&
        (change.after->type == FileType::file || change.after->is_tree))
      holders_.emplace(change.after->object, path);
  }
  for (const auto& [path, change] : paths_) {
    const std::int64_t object = change.before.object;
    if (change.before.type == FileType::file || holders_.contains(object)) homes_.emplace(object, path);
    const auto fate = fates_.find(object);
    if (fate == fates_.end()) continue;
    std::string reason = fate->second.reason;
    if (fate->second.fate == Fate::held && has_content(object)) {
      const FileState held = state_at(AT_FDCWD, content_path(object));
      if (held.size == change.before.size && held.modified == change.before.modified) continue;
      reason = "a program that had it open has changed it since";
    } else if (fate->second.fate != Fate::lost) {
      continue;
    }
    kept_.erase(object);
    lost_.insert(object);
    if (!reason.empty()) take(journal::Gap{"a file was not kept: " + reason});
  }
}

void Journal::take(journal::Record record) {
  const auto change_of = [&]<typename Line>(const Line* line) {
    const auto found = line == nullptr ? paths_.end() : paths_.find(line->path);
    return found == paths_.end() ? nullptr : &found->second;
  };
  if (auto* header = std::get_if<journal::Header>(&record)) header_ = std::move(*header);
  if (const auto* before = std::get_if<journal::Before>(&record)) {
    const Change fresh{.before = before->state, .is_in_cache = before->is_in_cache};
    Change& change = paths_.try_emplace(before->path, fresh).first->second;
    // The run had made and removed it. What stands there now may be someone else's.
    if (change.before == FileState() && change.after == FileState()) change = fresh;
  }
  if (const auto* after = std::get_if<journal::After>(&record); Change* change = change_of(after))
    change->after = after->state;
  if (const auto* progress = std::get_if<journal::Progress>(&record); Change* change = change_of(progress))
    change->step = progress->step;
  if (Change* change = change_of(std::get_if<journal::Shared>(&record))) change->is_shared = true;
  if (const auto* content = std::get_if<journal::Content>(&record))
    fates_.insert_or_assign(content->object, *content);
  if (const auto* gap = std::get_if<journal::Gap>(&record); gap != nullptr && !contains(gaps_, gap->reason))
    gaps_.push_back(gap->reason);
}

std::optional<std::uint64_t> Journal::appended(std::int64_t object) const {
  const auto found = fates_.find(object);
  if (found == fates_.end() || found->second.fate != journal::Content::Fate::appended || has_content(object))
    return std::nullopt;
  return found->second.tail;
}

bool Journal::may_differ(const Change& change) const {
  return sbx::may_differ(change.before, change.after, is_rewritten(change.before.object)) ||
         (change.before.type == FileType::directory && holders_.contains(change.before.object));
}

std::string Journal::content_path(std::int64_t object) const {
  return child_path(folder_, content_name(object));
}

Fd Journal::content(std::int64_t object) const {
  const std::string path = content_path(object);
  // A file that was moved here has kept its mode.
  if (::access(path.c_str(), R_OK) != 0) ::chmod(path.c_str(), 0600);
  return open_file(path, O_RDONLY | O_NOFOLLOW);
}

std::vector<std::string> Journal::holders(std::int64_t object) const { return paths_of(holders_, object); }
std::vector<std::string> Journal::homes(std::int64_t object) const { return paths_of(homes_, object); }

void Journal::mark(const std::string& path, UndoStep step) {
  paths_.at(path).step = step;
  const std::string line = (ends_torn_ ? "\n" : "") + journal::line_of(journal::Progress{path, step});
  ends_torn_ = ::write(file_.get(), line.data(), line.size()) != std::ssize(line);
}

}  // namespace sbx
