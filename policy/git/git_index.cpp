#include "policy/git/git_index.hpp"

#include <algorithm>

namespace sbx {

std::optional<std::string> staged_in_index(std::string_view index) {
  // The layout is in gitformat-index(5).
  constexpr std::size_t header = 12;
  constexpr std::size_t mode_at = 24;
  constexpr std::size_t object_at = 40;
  constexpr std::size_t flags_at = 60;
  const auto number = [&](std::size_t at, std::size_t bytes) {
    std::size_t value = 0;
    for (const char byte : index.substr(at, bytes)) value = (value << 8U) | static_cast<unsigned char>(byte);
    return value;
  };
  if (index.size() < header || !index.starts_with("DIRC") || number(4, 4) / 2 != 1) return std::nullopt;
  std::size_t count = number(8, 4);
  index.remove_prefix(header);
  std::string staged;
  for (; count > 0; --count) {
    if (index.size() < flags_at + 2) return std::nullopt;
    const std::size_t flags = number(flags_at, 2);
    const std::size_t name_at = flags_at + ((flags & 0x4000U) != 0 ? 4 : 2);
    const std::size_t end = index.find('\0', name_at);
    if (end == std::string_view::npos || (flags & 0xfffU) != std::min<std::size_t>(end - name_at, 0xfff))
      return std::nullopt;
    staged.append(index.substr(mode_at, 4)).append(index.substr(object_at, end + 1 - object_at));
    index.remove_prefix(std::min(index.size(), (end / 8 + 1) * 8));
  }
  return staged;
}

}  // namespace sbx
