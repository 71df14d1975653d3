#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "platform/posix/fd.hpp"
#include "platform/posix/files.hpp"
#include "policy/file_rules.hpp"
#include "policy/observe.hpp"

namespace sbx {

/// The kernel's Landlock ABI; 0 if it has none.
int landlock_version();

/// The Landlock ruleset of one run. It allows reading and executing, and writing only to the usual devices.
class Wall {
 public:
  /// If only writes are to be watched, it also covers the plain files that the gate would else serve.
  explicit Wall(const FileRules& rules, Observe observe = Observe::all);

  /// Puts the calling process behind the wall for good, and checks that the wall holds.
  void raise() const;

  /// A path whose change means that building it again now could give another wall; empty if there is none.
  [[nodiscard]] std::string outdated_by() const;
  /// Whether the wall lets a process read this path now, or execute it.
  [[nodiscard]] bool covers(std::string_view real_path, bool to_execute = false) const;
  /// Whether it lets a process open this device for writing.
  [[nodiscard]] bool opens_device(std::string_view real_path) const;
  /// Whether the wall lets through no read that the rules it was built from refuse.
  [[nodiscard]] bool is_exact() const { return exact_; }
  /// Whether the reading of files is left to it, unwatched.
  [[nodiscard]] bool stands_alone() const { return exact_ && observe_ == Observe::writes; }
  /// Whether it lets through no read that these rules refuse.
  [[nodiscard]] bool is_exact_for(const FileRules& rules) const;
  /// Whether Unix datagrams can reach only sockets of the run.
  [[nodiscard]] bool confines_datagrams() const { return version_ >= 9; }

 private:
  struct Root {
    dev_t device;
    ino_t inode;
    std::uint64_t rights;
  };

  void visit(int parent, const std::string& name, const std::string& path, const FileRules::Place& place);
  void visit_entries(int directory, const std::string& path, const FileRules::Place& place);
  void allow(int fd, std::uint64_t rights) const;
  static bool is_in_place(const std::string& path, const Root& root);

  int version_;
  Observe observe_;
  Fd ruleset_;
  std::map<std::string, Root, std::less<>> roots_;
  bool exact_ = true;
  std::chrono::system_clock::time_point built_ = std::chrono::system_clock::now();
  /// The directories that were listed, and the files that were passed over, as they were then.
  std::vector<std::pair<std::string, FileStatus>> relied_on_;
};

}  // namespace sbx
