#pragma once

#include <array>
#include <cstdint>

#include "policy/names.hpp"

namespace sbx {

/// Which opens are watched. It changes what is reported, and widens no rule.
enum class Observe : std::uint8_t { all, writes };

template <>
struct Names<Observe> {
  static constexpr std::array list{"all", "writes"};
};

}  // namespace sbx
