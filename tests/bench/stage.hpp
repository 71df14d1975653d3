#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <string_view>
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
  [[nodiscard]] std::string home() const { return root_ + "/home"; }
  [[nodiscard]] std::string workspace() const { return home() + "/app"; }
  [[nodiscard]] Words sbxctl(const Words& arguments) const;
  [[nodiscard]] Words confined(const Words& command) const;
  /// Drops the command's standard output, and throws unless it exits 0.
  void run(const Words& command) const;
  [[nodiscard]] pid_t daemon() const;
  /// The same places, but for a daemon with runtime and state directories of its own.
  [[nodiscard]] Environment environment_for(const std::string& daemon) const;
  /// A copy of sbx-bench that can run confined.
  [[nodiscard]] std::string own_program() const;

 private:
  void furnish(const std::string& programs) const;

  std::string root_;
  Environment environment_;
};

/// `Stage::run` in another environment.
void run_in(const Environment& environment, const Words& command);
/// Also makes the folders above it.
void write_file(const std::string& path, std::string_view text);
Words followed_by(Words words, const Words& more);
/// The Node 22 that ./dev installs. It may be missing.
std::string node_program();

}  // namespace sbx::bench
