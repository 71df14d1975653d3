#pragma once

#include "policy/secrets/secret_marks.hpp"

namespace sbx {

/// Masks the secrets that a name announces: those of assignments, flags, headers and JSON members.
void mask_named_secrets(SecretMarks& marks);

}  // namespace sbx
