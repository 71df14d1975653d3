#pragma once

#include <set>

#include "policy/shell/word.hpp"

namespace sbx {

/// A program that runs the command that follows its own options.
struct Wrapper {
  std::string_view name;
  std::string_view flags;    ///< Options without a value.
  std::string_view valued;   ///< Options with one.
  std::size_t operands = 0;  ///< Words between the options and the command.
  bool takes_assignments = false;
  bool is_transparent = true;  ///< It adds nothing that an allow rule should have to name.
};

const Wrapper* find_wrapper(std::string_view name);

struct WrapperOption {
  std::string name;
  Word value;
};

struct WrapperCall {
  std::set<std::string> flags;
  std::vector<WrapperOption> options;
  Words assignments;
  Words command;  ///< Empty if it runs none.
  /// The first word that could be an unknown option. `command` is then a guess.
  const Word* unclear = nullptr;
};

WrapperCall read_wrapper_call(const Wrapper& wrapper, Words arguments);

}  // namespace sbx
