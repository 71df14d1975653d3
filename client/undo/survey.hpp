#pragma once

#include <map>
#include <set>
#include <vector>

#include "platform/posix/fd.hpp"
#include "platform/undo/undo_journal.hpp"

namespace sbx {

/// What stands in the user's trees, or will stand there once some steps of an undo are taken. Calls that
/// cannot tell throw a SystemError.
class Survey {
 public:
  [[nodiscard]] FileState state(const std::string& path) const;
  /// The content that the file at this path has, or will have.
  [[nodiscard]] Fd open(const std::string& path) const;
  /// It may name more than the directory holds.
  [[nodiscard]] std::set<std::string> names(const std::string& path) const;
  /// Where that is on the disk now; empty if it is nowhere yet.
  [[nodiscard]] std::string real(const std::string& path) const;

  struct Step {
    std::string path;
    FileState state;
    std::string real;                   ///< What gives it its content.
    std::string carried;                ///< The tree that moves here, if one does.
    std::optional<FileState> mended{};  ///< The file that is changed in place, and so under all its names.
  };
  /// Takes the steps as done, all at once.
  void foresee(const std::vector<Step>& steps);

  /// Directories that the undo has opened to itself, with the mode that they had.
  std::map<std::string, unsigned> opened;

 private:
  using Steps = std::map<std::string, Step, std::less<>>;
  Steps take_below(const std::string& path);

  [[nodiscard]] const Step* mending_of(const FileState& state) const;

  Steps foreseen_;
  std::map<std::uint64_t, std::vector<Step>> mendings_;  ///< By inode, in their order.
};

}  // namespace sbx
