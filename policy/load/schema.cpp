#include "policy/load/schema.hpp"

namespace sbx {

std::string_view policy_schema() {
  return
#include "policy_schema.inc"
      ;
}

}  // namespace sbx
