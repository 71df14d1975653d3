#include "policy/files/file_rule.hpp"

namespace sbx {

std::string FileRule::key() const {
  constexpr std::array rungs{"Read", "Write", "Delete"};
  return std::string(name_of(effect)) + rungs.at(static_cast<std::size_t>(access));
}

std::string FileRule::describe() const {
  return key() + " " + pattern + " (" + (rank == Rank::locked || layer == Layer::locked ? "locked: " : "") +
         origin + ")";
}

}  // namespace sbx
