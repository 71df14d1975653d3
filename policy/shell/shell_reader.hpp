#pragma once

#include "policy/shell/script.hpp"

// Finds the simple commands of bash text. It does not check the order of keywords and operators: what a shell
// refuses does not run, so reading too much is safe. The text must outlive the script.
namespace sbx {

/// Throws Unreadable.
void read_shell_text(std::string_view text, Script& script, Dialect dialect);
/// Reads text in which only `$`, backticks and backslashes are special.
Word read_document_text(std::string_view text, Script& script, Dialect dialect);

/// For text that is in doubt already and may be no code at all: deny rules still see what was found.
template <typename Read>
void read_as_far_as_possible(const Read& read) {
  try {
    read();
  } catch (const Unbalanced&) {
    return;
  }
}

}  // namespace sbx
