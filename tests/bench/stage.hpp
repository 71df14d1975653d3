#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "policy/environment.hpp"

namespace sbx::bench {

using Words = std::vector<std::string>;

/// A home, a runtime directory, a workspace and a copy of sbx's programs, all removed with it.
/// It lies outside the shared temporary directories: there the home's credentials would be inside a
/// writable tree, and every read would take the gate's slow path.
class Stage {
 public:
  explicit Stage(const std::string& programs);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage();

  /// Does `work` in a child process, in the workspace and never as root. Returns its exit status.
  [[nodiscard]] int enter(const std::function<int()>& work) const;

  // These are for `work`.
  [[nodiscard]] const Environment& environment() const { return environment_; }
  [[nodiscard]] std::string workspace() const { return root_ + "/home/app"; }
  [[nodiscard]] Words sbxctl(const Words& arguments) const;
  [[nodiscard]] Words confined(const Words& command) const;
  /// Drops the command's standard output, and throws unless it exits 0.
  void run(const Words& command) const;
  [[nodiscard]] pid_t daemon() const;

 private:
  void furnish(const std::string& programs) const;

  std::string root_;
  Environment environment_;
};

}  // namespace sbx::bench
