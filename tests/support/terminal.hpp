#pragma once

#include <string>

#include "tests/support/sandbox.hpp"

namespace sbx::test {

/// A pseudo-terminal, and the person who sits at it.
class Terminal {
 public:
  Terminal();

  /// Starts a simple shell command with this as its controlling terminal and its standard streams.
  Child start(Sandbox& box, const std::string& command) const;
  void type(std::string_view keys) const;
  /// What was printed since the last call, up to and with this text. Throws if that never comes.
  std::string read_until(const std::string& text);
  void resize(unsigned short rows, unsigned short columns) const;
  /// As when its window is closed.
  void hang_up() { screen_.fd.close(); }
  /// Takes what was typed and no program has read.
  [[nodiscard]] std::string unread() const;
  /// Whether it echoes and edits lines, as a shell expects to find it.
  [[nodiscard]] bool is_cooked() const;

 private:
  Inflow screen_;
  std::string path_;
  Fd device_;  ///< Held open, so that the modes outlast a command.
};

}  // namespace sbx::test
