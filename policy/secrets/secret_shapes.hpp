#pragma once

#include "policy/secrets/secret_marks.hpp"

namespace sbx {

/// Masks the secrets that their form gives away: passwords in URLs, private keys and well-known tokens.
/// The first keeps the hosts of URLs from being masked, so it runs before anything else.
void mask_url_passwords(SecretMarks& marks);
void mask_private_keys(SecretMarks& marks);
void mask_known_tokens(SecretMarks& marks);

/// How much of a token's start only says what kind it is.
std::size_t size_of_public_part(std::string_view token);

}  // namespace sbx
