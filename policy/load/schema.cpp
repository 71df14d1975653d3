#include "policy/load/schema.hpp"

#include <array>

namespace sbx {

std::string_view policy_schema() {
  constexpr auto schemas = std::to_array<std::pair<std::string_view, std::string_view>>({
#include "policy_schema.inc"
  });
  return schemas.front().second;
}

}  // namespace sbx
