#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "client/top/view.hpp"

namespace sbx::ctl {

/// Beside a letter's own code.
enum Key : std::int16_t { key_up = 1000, key_down, key_page_up, key_page_down };

/// The terminal, through ncurses, whose macros stay in one file.
class Screen {
 public:
  /// Throws if there is no terminal that can do this.
  Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  [[nodiscard]] static std::size_t rows();
  [[nodiscard]] static std::size_t columns();
  static void show(const Lines& lines);
  /// Those that have been pressed. It also takes note of a new size.
  static std::vector<int> take_keys();
};

}  // namespace sbx::ctl
