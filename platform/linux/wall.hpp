#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <string_view>
#include <vector>
#include <chrono>

#include "platform/posix/fd.hpp"
#include "policy/file_rules.hpp"
#include "platform/posix/files.hpp"

namespace sbx {

/// The kernel's Landlock ABI; 0 if it has none.
int landlock_version();

/// The Landlock ruleset of one run. It allows reading and executing, and writing only to the usual devices.
class Wall {
 public:
  explicit Wall(const FileRules& rules);

  /// Puts the calling process behind the wall for good, and checks that the wall holds.
  void raise() const;

  /// Whether building it again now would give the same wall.
[[nodiscard]] bool is_current() const;
/// Whether the wall lets a process read this path now.
  [[nodiscard]] bool covers(std::string_view real_path) const;
  /// Whether it lets a process open this device for writing.
  [[nodiscard]] bool opens_device(std::string_view real_path) const;
  /// Whether the wall lets through no read that the rules it was built from refuse.
  [[nodiscard]] bool is_exact() const { return exact_; }
  /// The same for other rules.
  [[nodiscard]] bool is_exact_for(const FileRules& rules) const;
  /// Whether Unix datagrams can reach only sockets of the run.
  [[nodiscard]] bool confines_datagrams() const { return version_ >= 9; }

 private:
  struct Root {
    dev_t device;
    ino_t inode;
    bool writable;
  };

  void visit(int parent, const std::string& name, const std::string& path, const FileRules::Place& place);
  void visit_entries(int directory, const std::string& path, const FileRules::Place& place);
  static bool is_in_place(const std::string& path, const Root& root);

  int version_;
  Fd ruleset_;
  std::map<std::string, Root, std::less<>> roots_;
  bool exact_ = true;
std::chrono::system_clock::time_point built_ = std::chrono::system_clock::now();
/// The directories that were listed, and the files that were passed over, as they were then.
std::vector<std::pair<std::string, FileStatus>> relied_on_;
};

}  // namespace sbx
