#pragma once

#include <string>
#include <string_view>

namespace sbx {

struct Masked {
  std::string text;
  /// Empty, or a clause that says why a person could not tell from `text` what the command does. It holds no
  /// secret.
  std::string obscures;
};

/// Puts `***` in place of the secrets in a command or a sentence, in time linear in its length.
Masked mask_secrets(std::string_view text);

}  // namespace sbx
