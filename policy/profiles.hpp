#pragma once

#include <string>
#include <vector>

#include "policy/document.hpp"

namespace sbx {

constexpr const char* default_profile = "workspace";

std::vector<std::string> profile_names();
/// The built-in profile and the lists that it includes. Throws a PolicyError for an unknown name.
std::vector<const Document*> profile_documents(const std::string& name);
/// A built-in list, by its file's name in `profiles/lists/`.
const Document& built_in_list(const std::string& name);

}  // namespace sbx
