#pragma once

#include "policy/shell/cursor.hpp"
#include "policy/shell/script.hpp"

namespace sbx {

/// A here-document whose body begins after the next newline.
struct HereDocument {
  HereDocument(const Word& word, bool strip, Script& script);

  /// Takes the body with its last line, and gives the text that the command will read.
  Word read(Cursor& cursor, Script& script, Dialect dialect, bool is_in_substitution) const;

  std::string delimiter;
  bool is_quoted;
  bool strips_tabs;
  SimpleCommand* reader = nullptr;  ///< The command whose standard input it is, if any.
};

}  // namespace sbx
