#pragma once

#include <stdexcept>

namespace sbx {

/// A policy that cannot be used. The message names the place, the cause and the remedy.
class PolicyError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace sbx
