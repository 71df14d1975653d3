#include "policy/search_path.hpp"

#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx {

std::vector<std::string> places_on_path(std::string_view path_variable, std::string_view name) {
  std::vector<std::string> places;
  for (const std::string& directory : split(path_variable, ':')) {
    if (directory.starts_with('/')) places.push_back(child_path(directory, name));
  }
  return places;
}

}  // namespace sbx
