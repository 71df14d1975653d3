#include "platform/linux/undo/kept_contents.hpp"

#include "platform/posix/system_error.hpp"
#include "platform/undo/file_state.hpp"

namespace sbx {

namespace {

using Fate = journal::Content::Fate;

/// A copy of less costs little, and outlasts whatever happens to the file.
constexpr std::int64_t small_file = std::int64_t{256} << 10;

}  // namespace

void KeptContents::lose(std::int64_t object, const std::string& reason) {
  kept_.at(object).way = Way::lost;
  journal_.add(journal::Content{object, Fate::lost, 0, reason});
}

bool KeptContents::is_length(std::int64_t object) const { return lengths_.contains(object); }

std::vector<std::pair<FileState, std::string>> KeptContents::lengths() const {
  std::vector<std::pair<FileState, std::string>> found;
  found.reserve(lengths_.size());
  for (const std::int64_t object : lengths_)
    found.emplace_back(kept_.at(object).original, kept_.at(object).path);
  return found;
}

void KeptContents::copy(const File& file, bool is_doomed) {
  const std::int64_t object = file.original.object;
  const bool was_length = lengths_.erase(object) != 0;
  if (object == 0 || file.original.type != FileType::file || (has(object) && !was_length)) return;
  Kept& kept = kept_.try_emplace(object, Kept{Way::copied, file.original, file.path}).first->second;
  kept.way = Way::copied;
  journal_.commit();
  try {
    const Fd content = open_to_keep(file.directory, file.name);
    if (was_length && tail_digest(content.get(), file.original.size) != kept.tail)
      throw SystemError(EIO, "it was changed unseen");
    journal_.folder.copy(content.get(), file.original.size, object, is_doomed);
  } catch (const SystemError& error) {
    lose(object, error.what());
  }
}

void KeptContents::keep_length(const File& file) {
  const std::int64_t object = file.original.object;
  if (object == 0 || has(object)) return;
  if (file.original.size < small_file) return copy(file, false);
  try {
    const std::uint64_t tail = tail_digest(open_to_keep(file.directory, file.name).get(), file.original.size);
    kept_.emplace(object, Kept{Way::length, file.original, file.path, tail});
    lengths_.insert(object);
    journal_.add(journal::Content{object, Fate::appended, tail});
  } catch (const SystemError&) {
    copy(file, false);
  }
}

bool KeptContents::take(const File& file, const FileStatus& status, Adding how) {
  const std::int64_t object = file.original.object;
  if (object == 0 || !S_ISREG(status.st_mode) || status.st_nlink != 1 || (has(object) && !is_length(object)))
    return false;
  const Use use = use_of(file.directory, file.name, Access::read);
  // A command that has it open would see that it still has a name.
  const bool is_closed =
      use == Use::none || (use == Use::unknown && errno == EACCES && status.st_uid == ::geteuid());
  if (!is_closed && (status.st_size < small_file || is_length(object) || is_used_in_run(status)))
    return false;
  if (!is_closed) journal_.add(journal::Content{object, Fate::held});
  journal_.commit();
  if (!journal_.folder.take(file.directory, file.name, status, object, how)) {
    if (!is_closed) journal_.add(journal::Content{object, Fate::intact});
    return false;
  }
  lengths_.erase(object);
  kept_.try_emplace(object, Kept{Way::taken, file.original, file.path}).first->second.way = Way::taken;
  return true;
}

void KeptContents::give_back(std::int64_t object) {
  journal_.folder.drop(object);
  if (Kept& kept = kept_.at(object); kept.tail != 0) {
    kept.way = Way::length;
    lengths_.insert(object);
    return;
  }
  kept_.erase(object);
  journal_.add(journal::Content{object, Fate::intact});
}

bool KeptContents::is_unchanged(const Kept& kept) const {
  try {
    const FileState now = state_at(AT_FDCWD, kept.path);
    if (now.inode != kept.original.inode || now.changed != kept.original.changed ||
        !now.looks_like(kept.original))
      return false;
    return !kept.is_recent || kept.way == Way::length ||
           same_content(journal_.folder.content(kept.original.object).get(),
                        open_to_keep(AT_FDCWD, kept.path).get());
  } catch (const SystemError&) {
    return false;
  }
}

void KeptContents::drop_needless() {
  for (auto entry = kept_.begin(); entry != kept_.end();) {
    const auto& [object, kept] = *entry;
    if (kept.way == Way::taken || !is_unchanged(kept)) {
      ++entry;
      continue;
    }
    journal_.add(journal::Content{object, Fate::intact});
    journal_.folder.drop(object);
    lengths_.erase(object);
    entry = kept_.erase(entry);
  }
}

std::vector<std::string> KeptContents::losses() const {
  constexpr std::size_t most = 100;
  std::vector<std::string> paths;
  for (const auto& [object, kept] : kept_) {
    if (kept.way == Way::lost && paths.size() < most && !is_unchanged(kept)) paths.push_back(kept.path);
  }
  return paths;
}

}  // namespace sbx
