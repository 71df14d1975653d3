#pragma once

#include <set>

#include "platform/linux/undo/journal_writer.hpp"
#include "platform/posix/files.hpp"
#include "platform/undo/undo_content.hpp"
#include "platform/undo/undo_journal.hpp"

namespace sbx {

/// What one run has kept of the files that it found. A file is known by its number in the journal.
class KeptContents {
 public:
  /// A file as the run found it, and the way to it now. With no name, `directory` is the file.
  struct File {
    const FileState& original;
    const std::string& path;
    int directory;
    const std::string& name;
  };

  explicit KeptContents(JournalWriter& journal) : journal_(journal) {}

  /// Keeps a copy, or else notes the content as lost. It may take long only if that is sure to be needed.
  void copy(const File& file, bool is_doomed);
  /// For a file that can only be added to. Of a large one, just the length is kept.
  void keep_length(const File& file);
  [[nodiscard]] bool is_length(std::int64_t object) const;
  /// The objects of which just the length is kept, with their paths at the time.
  [[nodiscard]] std::vector<std::pair<FileState, std::string>> lengths() const;
  /// Keeps the file itself, which is about to lose its last name, unless a command could tell. Returns
  /// whether it did.
  bool take(const File& file, const FileStatus& status, Adding how);
  /// The file has not lost that name after all.
  void give_back(std::int64_t object);

  /// Forgets what was kept of files that have not changed. None may be open for writing any more.
  void drop_needless();
  /// The paths of files that have changed and were not kept.
  [[nodiscard]] std::vector<std::string> losses() const;
  [[nodiscard]] bool has(std::int64_t object) const { return kept_.contains(object); }

 private:
  enum class Way : std::uint8_t { length, copied, taken, lost };
  struct Kept {
    Way way;
    FileState original;
    std::string path;
    std::uint64_t tail = 0;
    /// Before Linux 6.13, two changes in one tick of the clock leave the same change time.
    bool is_recent = wall_time_now() - (original.changed / 1'000'000) < 50;
  };

  void lose(std::int64_t object, const std::string& reason);
  [[nodiscard]] bool is_unchanged(const Kept& kept) const;

  JournalWriter& journal_;
  std::map<std::int64_t, Kept> kept_;
  std::set<std::int64_t> lengths_;
};

}  // namespace sbx
