#pragma once

#include <string>
#include <vector>
#include "platform/linux/bubblewrap/mount_plan.hpp"
#include "platform/supervision/supervision.hpp"

namespace sbx {

/// A policy as mounts, and what is lost on the way. It holds for the files as they are when it is made.
class Layout {
 public:
  explicit Layout(const Confinement& confinement);

  /// For each rule that it would not hold: its name, the reason and the remedy. Nothing may run unless this
  /// is empty, and only then may the rest be asked.
  [[nodiscard]] const std::vector<std::string>& objections() const { return objections_; }
  [[nodiscard]] const std::vector<Mount>& mounts() const { return plan_->mounts(); }
  /// sbx's own folders that are missing where a command could make them. They must be made first.
  [[nodiscard]] const std::vector<std::string>& folders_to_make() const { return folders_to_make_; }
  /// Built-in guards on code that hold nothing, because their paths do not exist.
  [[nodiscard]] const std::vector<std::string>& unguarded() const { return unguarded_; }
  /// The mounts that hold a user's rule or a locked file. The kernel drops one if its file is replaced.
  [[nodiscard]] const std::vector<Mount>& vital_mounts() const { return vital_mounts_; }

 private:
  void object(const FileRule& rule, std::string_view why);
  void check_form(const FileRule& rule, const FileRules& rules);
  void check_allowance(const FileRule& rule, const std::string& path);
  void check_denial(const FileRule& rule, const std::string& path);

  FileRules rules_;
  std::optional<MountPlan> plan_;
  std::vector<std::string> objections_;
  std::vector<std::string> folders_to_make_;
  std::vector<std::string> unguarded_;
  std::vector<Mount> vital_mounts_;
};

}  // namespace sbx
