#pragma once

#include <map>

#include "platform/posix/files.hpp"
#include "platform/undo/undo_journal.hpp"
#include "policy/text.hpp"

namespace sbx {

/// The change times that undos have given to files, each with the one that it stands for.
class RestoredStamps {
 public:
  /// The folders of earlier undos are read only if that is needed.
  explicit RestoredStamps(std::vector<std::string> folders) : unread_(std::move(folders)) {}

  void add(const journal::Restored& restored) { earlier_[restored.now] = restored.was; }

  /// Whether nothing but undos has touched the file between the two states.
  bool is_same(const FileState& now, const FileState& then) {
    const journal::Stamp wanted{then.inode, then.changed};
    journal::Stamp stamp{now.inode, now.changed};
    if (stamp != wanted) read();
    for (std::size_t left = earlier_.size(); stamp != wanted && left > 0 && earlier_.contains(stamp); --left)
      stamp = earlier_.at(stamp);
    return stamp == wanted;
  }

 private:
  void read() {
    for (const std::string& folder : std::exchange(unread_, {})) {
      for (const std::string& line : split(try_read_file(folder + "/journal").value_or(""), '\n')) {
        if (line.starts_with(R"({"restored")") && line.ends_with('}'))
          add(std::get<journal::Restored>(journal::parse(line)));
      }
    }
  }

  std::vector<std::string> unread_;
  std::map<journal::Stamp, journal::Stamp> earlier_;
};

}  // namespace sbx
