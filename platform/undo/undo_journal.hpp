#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include "policy/names.hpp"
#include "protocol/rpc/wall_time.hpp"

namespace sbx {

// What is kept to undo a run: a folder with the file `journal`, one record a line, and the earlier content of
// each file under its object's number.

constexpr int undo_version = 2;

enum class FileType : std::uint8_t { absent, file, directory, link, fifo, other };

template <>
struct Names<FileType> {
  static constexpr std::array list{"absent", "file", "directory", "link", "fifo", "other"};
};

struct FileState {
  FileType type = FileType::absent;
  unsigned mode = 0;
  std::int64_t size = 0;      ///< Of a file, as is the time.
  std::int64_t modified = 0;  ///< Nanoseconds since 1970.
  std::string target{};       ///< Of a link.
  unsigned owner = 0;
  unsigned group = 0;
  std::uint64_t inode = 0;
  /// Names a file through all its renames and links. It is 0 for one that the run made.
  std::int64_t object = 0;
  std::int64_t changed = 0;  ///< A file's change time, which no program can set. 0 if it is not known.
  std::uint64_t digest = 0;  ///< Of a small file's content. 0 if it is not known.
  bool is_tree = false;      ///< A directory that was moved with all in it, of which nothing is noted.

  /// Leaves out what an undo cannot give back, so that the run before it can be undone next.
  [[nodiscard]] bool looks_like(const FileState& other) const {
    return type == other.type && mode == other.mode && size == other.size && modified == other.modified &&
           target == other.target;
  }
  bool operator==(const FileState&) const = default;
};

/// Whether a run may have left a path other than it found it. `is_kept`: it kept or lost the earlier content.
bool may_differ(const FileState& before, const std::optional<FileState>& after, bool is_kept);

/// How far an undo has come with one path.
enum class UndoStep : std::uint8_t { none, begun, writing, parked, done };

template <>
struct Names<UndoStep> {
  static constexpr std::array list{"none", "begun", "writing", "parked", "done"};
};

/// Whose changes a journal holds. An undo is noted like a run, so that redo can undo it, and so is a redo.
enum class Author : std::uint8_t { run, undo, redo };
template <>
struct Names<Author> {
  static constexpr std::array list{"run", "undo", "redo"};
};

namespace journal {

/// The first line.
struct Header {
  std::string run;
  std::string session;
  WallTime expires = 0;
  WallTime lifetime = WallTime{7} * 86'400'000;
  std::string workspace{};
  Author author = Author::run;
  std::string turn{};     ///< Runs with the same one are one turn of an agent's conversation.
  std::string part_of{};  ///< The run of which this is a later step, if it is one.
};
/// Written before the path's first change. The first counts, unless the run made and removed the path.
struct Before {
  std::string path;
  FileState state;
  bool is_in_cache = false;
};
/// What the run has left there. The last counts.
struct After {
  std::string path;
  FileState state;
};
/// Another program has changed the path while the run was at it.
struct Shared {
  std::string path;
};
/// What has become of an object's content, where its being in the folder or not does not tell. The last
/// counts.
struct Content {
  enum class Fate : std::uint8_t {
    lost,      ///< It was changed or removed, and could not be kept.
    appended,  ///< It is the start of the file itself.
    held,      ///< It was moved to the folder while open elsewhere, and counts only while it is unchanged.
    intact,    ///< It was not changed after all.
  };
  std::int64_t object;
  Fate fate;
  std::uint64_t tail = 0;  ///< For `appended`, see `tail_digest`.
  std::string reason{};    ///< For `lost`.
};
/// Why the journal is not the whole story.
struct Gap {
  std::string reason;
};
struct Progress {
  std::string path;
  UndoStep step;
};
/// An inode's number and its change time.
using Stamp = std::pair<std::uint64_t, std::int64_t>;
/// An undo cannot give a file its change time back, so it notes which one the new one stands for.
struct Restored {
  Stamp now;
  Stamp was;
};

using Record = std::variant<Header, Before, After, Shared, Content, Gap, Progress, Restored>;

std::string line_of(const Record& record);
/// Throws `unsupported-protocol` for the header of a later version, and another RpcError for a torn line.
Record parse(std::string_view line);

}  // namespace journal

template <>
struct Names<journal::Content::Fate> {
  static constexpr std::array list{"lost", "appended", "held", "intact"};
};

/// The first line of the journal in a folder; nothing if that is missing or torn. Throws
/// `unsupported-protocol` for a later version's.
std::optional<journal::Header> read_undo_header(const std::string& folder);

/// The name of an attempt's folder, as in `r41` and `r41.2`.
std::string undo_folder(const std::string& run, int attempt);
/// The number in a run's id or in such a name.
std::optional<std::int64_t> run_number(std::string_view name);

}  // namespace sbx
