#pragma once

#include <string>
#include <string_view>

namespace sbx {

enum class Digest : unsigned char { sha1, sha256 };

/// In hexadecimal.
std::string digest_of(Digest kind, std::string_view bytes);
std::string git_object_id(Digest kind, std::string_view type, std::string_view bytes);
/// An HMAC, as bytes.
std::string keyed_digest_of(Digest kind, std::string_view key, std::string_view bytes);

}  // namespace sbx
