#include "client/undo/journal.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <cstdio>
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

}  // namespace

Journal::Journal(std::string folder)
    : folder_(std::move(folder)),
      file_(open_file(folder_ + "/journal", O_RDWR | O_APPEND)),
      in_use_(::flock(file_.get(), LOCK_EX | LOCK_NB) != 0) {
  const std::string text = read_all(file_.get());
  ends_torn_ = !text.ends_with('\n');
  for (const std::string& line : split(text, '\n')) {
    if (line.empty()) continue;
    auto record = read_record(line);
    if (!record && line.starts_with(R"({"undo")")) continue;
    take(record ? std::move(*record) : journal::Gap{"a line of its journal is damaged"});
  }
  for (const std::int64_t object : list_contents(folder_)) kept_.insert(object);
  for (const auto& [path, change] : paths_) {
    if (change.before.type == FileType::file) homes_.emplace(change.before.object, path);
    if (change.after && change.after->type == FileType::file && change.after->object != 0)
      holders_.emplace(change.after->object, path);
  }
}

void Journal::take(journal::Record record) {
  if (auto* header = std::get_if<journal::Header>(&record)) header_ = std::move(*header);
  if (const auto* before = std::get_if<journal::Before>(&record)) {
    Change& change = paths_.try_emplace(before->path, Change{before->state}).first->second;
    // The run had made and removed it. What stands there now may be someone else's.
    if (change.before == FileState() && change.after == FileState()) change = {before->state};
  }
  if (const auto* after = std::get_if<journal::After>(&record);
      after != nullptr && paths_.contains(after->path))
    paths_.at(after->path).after = after->state;
  if (const auto* progress = std::get_if<journal::Progress>(&record);
      progress != nullptr && paths_.contains(progress->path))
    paths_.at(progress->path).step = progress->step;
  if (const auto* lost = std::get_if<journal::Lost>(&record)) lost_.insert(lost->object);
  if (const auto* gap = std::get_if<journal::Gap>(&record); gap != nullptr && !contains(gaps_, gap->reason))
    gaps_.push_back(gap->reason);
}

Fd Journal::content(std::int64_t object) const {
  const std::string path = child_path(folder_, content_name(object));
  // A file that was moved here has kept its mode.
  if (::access(path.c_str(), R_OK) != 0) ::chmod(path.c_str(), 0600);
  return open_file(path, O_RDONLY | O_NOFOLLOW);
}

std::vector<std::string> Journal::holders(std::int64_t object) const { return paths_of(holders_, object); }
std::vector<std::string> Journal::homes(std::int64_t object) const { return paths_of(homes_, object); }

void Journal::add_content(std::int64_t object, int file) {
  const std::string draft = folder_ + "/rescued";
  try {
    const Fd copy = open_file(draft, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    copy_content(file, copy.get());
    if (!move_to_content(AT_FDCWD, draft, open_file(folder_, O_RDONLY | O_DIRECTORY).get(), object))
      throw SystemError(errno, "cannot keep a copy");
  } catch (const SystemError&) {
    ::unlink(draft.c_str());
    throw;
  }
  kept_.insert(object);
}

void Journal::mark(const std::string& path, UndoStep step) {
  paths_.at(path).step = step;
  const std::string line = (ends_torn_ ? "\n" : "") + journal::line_of(journal::Progress{path, step});
  ends_torn_ = ::write(file_.get(), line.data(), line.size()) != std::ssize(line);
}

}  // namespace sbx
