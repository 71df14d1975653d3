#pragma once

#include <string>
#include <vector>

#include "policy/files/disk.hpp"
#include "policy/load/document.hpp"

namespace sbx {

constexpr const char* default_profile = "workspace";

std::vector<std::string> profile_names();
/// The built-in profile and the parts that it includes. Throws a PolicyError for an unknown name.
std::vector<const Document*> profile_documents(const std::string& name);
struct ProfileChain {
  std::string built_in;
  std::vector<Document> own;  ///< The user's own profiles, from the one that extends the built-in.
};

/// Follows `extends` through NAME.json in these folders. Throws a PolicyError for an unknown name or a cycle.
ProfileChain find_profile(const std::string& name, const std::vector<std::string>& folders, const Disk& disk);

/// A part that built-in profiles include: a file in `profiles/parts/`, or a list from the tool catalogue.
const Document& built_in_list(const std::string& name);

}  // namespace sbx
