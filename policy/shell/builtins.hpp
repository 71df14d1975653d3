#pragma once

#include "policy/shell/script.hpp"

namespace sbx {

/// Notes the variables that a builtin sets or evaluates. If it changes how later text is read, or could,
/// gives the reason. `is_direct` says that no wrapper stands before it.
std::string_view check_builtin(Words words, bool is_direct, Script& script);

}  // namespace sbx
