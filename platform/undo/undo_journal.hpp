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

constexpr int undo_version = 1;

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

  /// Leaves out what an undo cannot give back, so that the run before it can be undone next.
  [[nodiscard]] bool looks_like(const FileState& other) const {
    return type == other.type && mode == other.mode && size == other.size && modified == other.modified &&
           target == other.target;
  }
  bool operator==(const FileState&) const = default;
};

/// How far an undo has come with one path.
enum class UndoStep : std::uint8_t { none, begun, writing, done };

template <>
struct Names<UndoStep> {
  static constexpr std::array list{"none", "begun", "writing", "done"};
};

namespace journal {

/// The first line.
struct Header {
  std::string run;
  std::string session;
  WallTime expires = 0;
};

/// Written before the path's first change. The first counts, unless the run made and removed the path.
struct Before {
  std::string path;
  FileState state;
};

/// What the run has left there. The last counts.
struct After {
  std::string path;
  FileState state;
};

/// The object's content was changed or removed, and could not be kept.
struct Lost {
  std::int64_t object;
};

/// Why the journal is not the whole story.
struct Gap {
  std::string reason;
};

struct Progress {
  std::string path;
  UndoStep step;
};

using Record = std::variant<Header, Before, After, Lost, Gap, Progress>;

std::string line_of(const Record& record);
/// Throws `unsupported-protocol` for the header of a later version, and another RpcError for a torn line.
Record parse(std::string_view line);

}  // namespace journal

/// The name of an attempt's folder, as in `r41` and `r41.2`.
std::string undo_folder(const std::string& run, int attempt);
/// The number in a run's id or in such a name.
std::optional<std::int64_t> run_number(std::string_view name);

}  // namespace sbx
