#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "platform/posix/fd.hpp"
#include "platform/posix/files.hpp"
#include "policy/files/file_rules.hpp"
#include "policy/files/observe.hpp"

namespace sbx {

/// The kernel's Landlock ABI; 0 if it has none.
int landlock_version();

/// The Landlock ruleset of one run. It allows reading and executing, and writing only to the usual devices.
class LandlockRuleset {
 public:
  /// If only writes are to be watched, it also covers the plain files that the gate would else serve.
  explicit LandlockRuleset(const FileRules& rules, Observe observe = Observe::all, bool takes_marks = false,
                           bool only_searches = false);

  /// Puts the calling process behind the ruleset for good, and checks that the ruleset holds.
  void raise() const;

  /// A path whose change means that building it again now could give another ruleset; empty if there is none.
  [[nodiscard]] std::string outdated_by() const;
  /// Whether the ruleset lets a process read this path now, or execute it.
  [[nodiscard]] bool covers(std::string_view real_path, bool to_execute = false) const;
  /// For any absolute path: true if it leads, without a link or a mount, only to what the ruleset covers now,
  /// or to nothing.
  [[nodiscard]] bool surely_covers(std::string_view path) const;
  /// Whether it lets a process open this device for writing.
  [[nodiscard]] bool opens_device(std::string_view real_path) const;
  /// Whether the ruleset lets through no read that the rules it was built from refuse.
  [[nodiscard]] bool is_exact() const { return exact_; }
  /// Whether the reading of files is left to it, unwatched.
  [[nodiscard]] bool stands_alone() const { return exact_ && observe_ == Observe::writes; }
  /// Whether a command can read what it covers without the gate, with a mark or without.
  [[nodiscard]] bool is_open_to_reads() const { return stands_alone() || (exact_ && takes_marks_); }
  /// Whether it lets through no read that these rules refuse.
  [[nodiscard]] bool is_exact_for(const FileRules& rules) const;
  /// The same, had nothing that it covers been moved or removed since.
  [[nodiscard]] bool was_exact_for(const FileRules& rules) const;
  /// Whether Unix datagrams can reach only sockets of the run.
  [[nodiscard]] bool confines_datagrams() const { return version_ >= 9; }

 private:
  struct Root {
    dev_t device = 0;
    ino_t inode = 0;
    std::uint64_t rights = 0;
    /// Opened at its first use, since that keeps it from being unmounted.
    mutable std::once_flag opened;
    mutable Fd tree;
  };
  using Roots = std::map<std::string, Root, std::less<>>;

  void visit(int parent, const std::string& name, const std::string& path, const FileRules::Place& place);
  void visit_entries(int directory, const std::string& path, const FileRules::Place& place);
  /// Null if there is none.
  [[nodiscard]] const Roots::value_type* root_above(std::string_view path) const;
  void allow(int fd, std::uint64_t rights) const;
  /// None for a file, for /proc, and when many are open.
  static Fd open_tree(const std::string& path, const Root& root);
  static bool is_in_place(const std::string& path, const Root& root);

  int version_;
  Observe observe_;
  bool takes_marks_;
  bool only_searches_;
  Fd ruleset_;
  Roots roots_;
  bool exact_ = true;
  std::chrono::system_clock::time_point built_ = std::chrono::system_clock::now();
  /// The directories that were listed, and the files that were passed over, as they were then.
  std::vector<std::pair<std::string, FileStatus>> relied_on_;
};

}  // namespace sbx
