#include "policy/path.hpp"

#include <algorithm>

namespace sbx {

std::string_view take_component(std::string_view& path) {
  path.remove_prefix(std::min(path.find_first_not_of('/'), path.size()));
  const std::string_view name = path.substr(0, path.find('/'));
  path.remove_prefix(name.size());
  return name;
}

std::string child_path(std::string_view directory, std::string_view name) {
  std::string path(directory);
  if (!path.ends_with('/')) path += '/';
  return path.append(name);
}

std::string absolute_path(std::string_view directory, std::string_view path) {
  return path.starts_with('/') ? std::string(path) : child_path(directory, path);
}

std::string tidy_path(std::string_view path) {
  std::string tidy;
  tidy.reserve(path.size());
  for (auto name = take_component(path); !name.empty(); name = take_component(path)) {
    if (name != ".") tidy.append("/").append(name);
  }
  return tidy.empty() ? "/" : tidy;
}

std::string parent_path(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return slash == 0 || slash == std::string_view::npos ? "/" : std::string(path.substr(0, slash));
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool is_within(std::string_view path, std::string_view tree) {
  return path.starts_with(tree) && (path.size() == tree.size() || tree == "/" || path[tree.size()] == '/');
}

}  // namespace sbx
