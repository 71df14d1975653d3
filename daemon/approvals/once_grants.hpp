#pragma once

#include <string>
#include <vector>

#include "policy/load/grant.hpp"

namespace sbx {

/// The grants of one run. They belong to the policy identity under which they were asked for.
class OnceGrants {
 public:
  /// Returns false, and keeps nothing, if the grant is stale.
  bool add(Grant grant, const std::string& asked_under, const std::string& present) {
    if (asked_under != present) return false;
    if (policy_ != present) grants_.clear();
    policy_ = present;
    grants_.push_back(std::move(grant));
    return true;
  }

  /// Those in force under the present identity.
  [[nodiscard]] std::vector<Grant> in_force(const std::string& present) const {
    return policy_ == present ? grants_ : std::vector<Grant>();
  }

 private:
  std::string policy_;
  std::vector<Grant> grants_;
};

}  // namespace sbx
