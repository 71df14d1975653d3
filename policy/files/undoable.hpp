#pragma once

#include <array>

#include "policy/names.hpp"

namespace sbx {

/// How far a run can be undone.
enum class Undoable : std::uint8_t { off, unchanged, whole, partly };

template <>
struct Names<Undoable> {
  static constexpr std::array list{"off", "unchanged", "whole", "partly"};
};

}  // namespace sbx
