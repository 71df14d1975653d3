#include "policy/files/script_line.hpp"

#include <algorithm>

namespace sbx {

std::string interpreter_named_by(std::string_view start) {
  if (!start.starts_with("#!")) return "";
  start.remove_prefix(std::min(start.find_first_not_of(" \t", 2), start.size()));
  return std::string(start.substr(0, start.find_first_of(std::string_view(" \t\n\0", 4))));
}

}  // namespace sbx
