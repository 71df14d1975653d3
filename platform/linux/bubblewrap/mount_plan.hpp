#pragma once

#include <sys/types.h>
#include <map>
#include <string>
#include <vector>
#include "policy/files/file_rules.hpp"

namespace sbx {

/// All that a mount can say about a tree. Whoever may write in one may delete in it.
enum class View : std::uint8_t { hidden, readable, writable };

/// The widest view that gives no more than the rules do at this place.
View view_of(const FileRules::Place& place);

struct Mount {
  enum class Kind : std::uint8_t {
    readable,
    writable,
    device,
    hidden_file,
    hidden_folder,
    way,      ///< An empty folder in a hidden one, through which something visible is reached.
    link,     ///< A copy of a link, in a hidden folder.
    devices,  ///< A new /dev.
    processes,
  };

  Kind kind;
  std::string path;
  // What is there on the host.
  dev_t device = 0;
  ino_t inode = 0;
  mode_t type = 0;
  std::string link_target{};

  /// Whether the host has the same file at that path still.
  [[nodiscard]] bool is_in_place() const;
  bool operator==(const Mount&) const = default;
};

/// The mounts that give a command the rules, as far as the files that exist now allow.
class MountPlan {
 public:
  /// Looks only where a rule leads, and follows no link. Throws if that is too much.
  explicit MountPlan(const FileRules& rules);

  /// In the order in which they are made: none after one below it, but to cover pins.
  [[nodiscard]] const std::vector<Mount>& mounts() const { return mounts_; }
  /// What a command will have at this real path, whether or not that exists.
  [[nodiscard]] View view_at(std::string path) const;
  /// The mount from which it has that.
  [[nodiscard]] const Mount& mount_over(std::string path) const;

 private:
  class Walk;

  std::vector<Mount> mounts_;
  std::map<std::string, std::pair<View, Mount>> views_;
};

}  // namespace sbx
