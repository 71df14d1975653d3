#pragma once

#include "policy/shell/word.hpp"

namespace sbx {

struct FindActions {
  std::vector<std::vector<Word>> commands;  ///< Those of `-exec` and its like, with gaps for `{}`.
  const Word* unclear = nullptr;            ///< A word that could begin a further one.
};

FindActions read_find_actions(Words arguments);
/// Puts a gap wherever the word has the token.
void replace_with_gaps(Word& word, std::string_view token);

}  // namespace sbx
