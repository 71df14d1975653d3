#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sbx {

/// The object ids, in hexadecimal, that one file among a repository's refs points at: a loose ref,
/// `packed-refs` or a reftable. What is malformed is passed over.
std::vector<std::string> ids_in_ref_file(std::string_view bytes);

/// Whether it is a SHA-1 or SHA-256 id as git prints it.
bool is_object_id(std::string_view text);
std::string hexadecimal_of(std::string_view bytes);

}  // namespace sbx
