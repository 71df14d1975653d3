#include "policy/load/schema.hpp"

#include <array>

namespace sbx {

std::string_view policy_schema() {
  constexpr auto files = std::to_array<std::pair<std::string_view, std::string_view>>({
#include "policy_schema.inc"
  });
  return files.front().second;
}

}  // namespace sbx
