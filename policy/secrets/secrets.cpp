#include "policy/secrets/secrets.hpp"

#include "policy/secrets/secret_effects.hpp"
#include "policy/secrets/secret_names.hpp"
#include "policy/secrets/secret_shapes.hpp"

namespace sbx {

Masked mask_secrets(std::string_view text) {
  SecretMarks marks(text);
  mask_url_passwords(marks);
  mask_named_secrets(marks);
  mask_private_keys(marks);
  mask_known_tokens(marks);
  if (std::ranges::none_of(marks.marks, [](Mark mark) { return mark >= Mark::masked; })) {
    return {std::string(text), std::string(marks.obscures)};
  }
  judge_masked_effects(marks);
  Masked masked{"", std::string(marks.obscures)};
  masked.text.reserve(text.size());
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!marks.is_masked(at)) {
      masked.text += text[at];
    } else if (!marks.is_masked(at + 1)) {
      masked.text += "***";
    }
  }
  return masked;
}

}  // namespace sbx
