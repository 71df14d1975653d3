#pragma once

#include <string>
#include <vector>

#include "client/sbxctl/cli/console.hpp"
#include "client/top/board.hpp"

namespace sbx::ctl {

struct Line {
  std::string text;  ///< Printable.
  Tone tone = Tone::plain;
  bool is_chosen = false;
};
using Lines = std::vector<Line>;

/// A row that the cursor can stand on: a run or a refusal.
struct Item {
  std::string key;
  const RunRow* run = nullptr;
  const RefusalRow* refusal = nullptr;
};

/// Where the user is.
struct Viewpoint {
  std::string chosen;      ///< An item's key. Until the user chooses, the cursor follows the latest run.
  Lines page;              ///< A run's changes, while they fill the screen.
  std::size_t scroll = 0;  ///< Lines from the top of the page, or from the end of the question.
  Line message;
};

std::vector<Item> items_of(const Board& board);
/// Its position among those, or their number if there is none.
std::size_t position_of(const std::vector<Item>& items, const std::string& key);

/// What `sbxctl changes --diff` has printed, with its tones.
Lines page_of(std::string_view text);

/// Exactly so many lines. It brings `scroll` into range.
Lines draw(const Board& board, Viewpoint& viewpoint, std::size_t rows, std::size_t columns);

}  // namespace sbx::ctl
