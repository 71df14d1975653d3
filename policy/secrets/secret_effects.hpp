#pragma once

#include "policy/secrets/secret_marks.hpp"

namespace sbx {

/// Sets `obscures` if what is masked may decide what the command does. In doubt, it may.
void judge_masked_effects(SecretMarks& marks);

}  // namespace sbx
