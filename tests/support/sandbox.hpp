#pragma once

#include <string>
#include <string_view>

#include "tests/support/backend.hpp"
#include "tests/support/child.hpp"
#include "tests/support/patience.hpp"
#include "tests/support/processes.hpp"
#include "tests/support/stage.hpp"
#include "tests/support/system.hpp"
#include "tests/support/wire.hpp"

namespace sbx::test {

/// One user's world: a home, a workspace, a folder outside both, and a daemon once a command starts one.
/// Only one exists at a time. Its end stops the daemon, and fails the test if a process is left.
class Sandbox {
 public:
  Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  /// `sbxctl WORDS`.
  Finished ctl(const Words& words) { return start_ctl(words).finish(); }
  /// `sbxctl run OPTIONS -c TEXT`, with its result.
  Finished run(const std::string& text, const Words& options = {}) {
    return start_run(text, options).finish();
  }
  /// The same text with no sandbox.
  Finished bare(const std::string& text) { return start_bare(text).finish(); }
  /// Bare, and it must succeed.
  void prepare(const std::string& text);

  Child start_ctl(const Words& words);
  Child start_run(const std::string& text, const Words& options = {});
  /// `sbxctl run WORDS`, with its result.
  Child start_run_words(const Words& words);
  Child start_bare(const std::string& text);

  /// Writes a policy file and returns the options that name it.
  Words policy(std::string_view text);
  /// Starts the daemon unless it runs.
  pid_t daemon();
  /// A connection to "broker" or "admin" that has said hello.
  Wire connect(const std::string& socket = "broker");
  [[nodiscard]] std::string socket_path(const std::string& socket) const;
  /// The name and metadata of everything in the three folders, but for sbx's own state.
  [[nodiscard]] Words snapshot() const;

  const std::string root;
  const std::string home = root + "/home";
  const std::string workspace = root + "/work";
  const std::string outside = root + "/outside";  ///< Commands know it as $OUTSIDE.
  const std::string runtime = root + "/run/sbx";
  /// What the next process starts with. Shell text passes $BACKEND to an `sbxctl run` of its own.
  Environment environment;
  std::string directory = workspace;
  std::string host_limits = pretended_host();

 private:
  Child start(const Words& words, const std::string& result_file = "");
  std::string next_file();

  int files_ = 0;
};

/// Shell text that runs Python under tests/programs/act, which then prints "ok" or an errno's name.
std::string act(const std::string& python);
Words operator+(Words first, const Words& second);

/// Makes the missing parents too.
void write_file(const std::string& path, std::string_view bytes);
std::string read_file(const std::string& path);
/// A dangling link exists.
bool exists(const std::string& path);

}  // namespace sbx::test
