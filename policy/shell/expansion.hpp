#pragma once

#include "policy/shell/script.hpp"

namespace sbx {

/// Appends what braces and globs make of a word: the words of one literal `{a,b}`, or else a word with a gap.
void expand_word(Word word, Script& script, std::vector<Word>& words);

}  // namespace sbx
