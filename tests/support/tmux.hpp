#pragma once

#include <string>

#include "tests/support/sandbox.hpp"

namespace sbx::test {

/// A terminal of 80 by 24 that a test can read and type on: a tmux server of its own, with one pane.
class Tmux {
 public:
  /// Runs the shell text in the pane. The server's socket is in $OUTSIDE, under this name.
  Tmux(Sandbox& box, const std::string& name, const std::string& text);
  Tmux(const Tmux&) = delete;
  Tmux& operator=(const Tmux&) = delete;
  ~Tmux();

  /// `tmux WORDS` for this server, as shell text. Returns what it prints.
  std::string command(const std::string& words);
  std::string screen() { return command("capture-pane -p"); }
  /// Waits until the screen has this text, and fails the test if it never does.
  void await(const std::string& text);
  void await_gone(const std::string& text);
  /// Presses a key until the screen has the text. A screen that has just changed ignores keys.
  void press_until(const std::string& key, const std::string& text);

 private:
  Sandbox& box_;
  std::string tmux_;
  Child server_;
};

}  // namespace sbx::test
