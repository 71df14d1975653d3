#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace sbx {

/// The outside spelling of an enum: specialise with `static constexpr std::array list`, in the enum's order.
template <typename Enum>
struct Names;

template <typename Enum>
constexpr std::string_view name_of(Enum value) {
  return Names<Enum>::list.at(static_cast<std::size_t>(value));
}

template <typename Enum>
constexpr std::optional<Enum> named(std::string_view name) {
  for (std::size_t i = 0; i < Names<Enum>::list.size(); ++i) {
    if (name == Names<Enum>::list.at(i)) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace sbx
