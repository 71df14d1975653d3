#pragma once

#include "policy/secrets/secret_marks.hpp"

namespace sbx {

/// Where a secret starts, and how far it reaches.
struct SecretValue {
  std::size_t begin;
  std::string_view stops = {};  ///< End it, besides what ends a word.
  bool fills_quotes = false;    ///< It reaches to the end of the quotes in which it starts.
  Mark mark = Mark::masked;
};

/// Masks the literal parts of a value; quotes, variables and substitutions stay. Returns where it ends.
std::size_t mask_value(SecretMarks& marks, const SecretValue& value);

/// The size of the quote at `index`, which may be escaped for a nested shell; 0 if there is none.
std::size_t quote_size(const SecretMarks& marks, std::size_t index);

}  // namespace sbx
