#include <algorithm>
#include <sstream>

#include "tests/bench/race_report.hpp"

namespace sbx::bench {
namespace {

constexpr int margin = 16;
constexpr int panel_width = 440;
constexpr int name_width = 180;
constexpr int longest_bar = 170;
constexpr int line_height = 18;

void draw_text(std::ostream& svg, int x, int y, std::string_view style, std::string text) {
  std::erase(text, '`');
  svg << R"(<text x=")" << x << R"(" y=")" << y << R"(" class=")" << style << R"(">)" << text << "</text>\n";
}

void draw_bar(std::ostream& svg, int y, int length, std::string_view style) {
  svg << R"(<rect x=")" << name_width << R"(" y=")" << y - 11 << R"(" width=")" << length
      << R"(" height="13" class=")" << style << "\"/>\n";
}

/// Each panel has a linear scale of its own, from zero.
void draw_panel(std::ostream& svg, const Race& race) {
  double slowest = race.bare;
  for (const Lane& lane : race.lanes) slowest = std::max(slowest, lane.milliseconds.value_or(0));
  int y = line_height;
  draw_text(svg, 0, y, "title", race.work->title);
  const auto draw_lane = [&](const Lane& lane, const std::string& label, std::string_view style) {
    y += line_height;
    const int length =
        lane.milliseconds ? 1 + static_cast<int>(longest_bar * *lane.milliseconds / slowest) : 0;
    draw_text(svg, 0, y, style, lane.name);
    draw_bar(svg, y, length, style);
    draw_text(svg, name_width + length + 6, y, style, label);
  };
  draw_lane({"bare", race.bare}, in_milliseconds(race.bare), "bare");
  for (const Lane& lane : race.lanes)
    draw_lane(lane, race.score(lane, "×"), &lane == &race.lanes.front() ? "ours" : "peer");
}

}  // namespace

std::string race_chart(const std::vector<Race>& races) {
  const int panel_height = line_height * (static_cast<int>(races.front().lanes.size()) + 3);
  const int count = static_cast<int>(races.size());
  std::ostringstream svg;
  svg << R"(<svg xmlns="http://www.w3.org/2000/svg" width=")" << margin + (2 * panel_width) << R"(" height=")"
      << margin + ((count + 1) / 2 * panel_height) << R"(" font-family="sans-serif" font-size="12">
<title>The time of each work, bare and in each sandbox. Shorter is better.</title>
<style>text{fill:#24292f}.title,text.ours{font-weight:bold}
rect.bare{fill:#d0d7de}rect.peer{fill:#8c959f}rect.ours{fill:#0969da}</style>
<rect width="100%" height="100%" fill="#fff"/>
)";
  int place = 0;
  for (const Race& race : races) {
    svg << "<g transform=\"translate(" << margin + (place % 2 * panel_width) << ' '
        << (margin / 2) + (place / 2 * panel_height) << ")\">\n";
    draw_panel(svg, race);
    svg << "</g>\n";
    ++place;
  }
  svg << "</svg>\n";
  return svg.str();
}

}  // namespace sbx::bench
