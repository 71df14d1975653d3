#include <algorithm>
#include <thread>

#include "platform/posix/files.hpp"
#include "policy/text.hpp"
#include "tests/bench/race_report.hpp"

namespace sbx::bench {
namespace {

/// What follows `key` on its line, without punctuation around it.
std::string value_in(const std::string& file, std::string_view key) {
  for (const std::string& line : split(try_read_file(file).value_or(""), '\n')) {
    const std::size_t start = line.find_first_not_of("\t :=\"", key.size());
    if (line.starts_with(key) && start != std::string::npos)
      return line.substr(start, line.find('"', start) - start);
  }
  return "unknown";
}

std::string machine() {
  return counted(std::thread::hardware_concurrency(), "core") + " (" +
         value_in("/proc/cpuinfo", "model name") + "), Linux " + value_in("/proc/sys/kernel/osrelease", "") +
         " and " + value_in("/etc/os-release", "PRETTY_NAME");
}

std::string row(const Words& cells) { return "| " + join(cells, " | ") + " |\n"; }

std::string heading(const Race& race) {
  Words cells{"work", "bare"};
  for (const Lane& lane : race.lanes) cells.push_back(lane.name);
  cells.emplace_back("rounds");
  return row(cells) + "|" + join(Words(cells.size(), "---"), "|") + "|\n";
}

std::string row_of(const Race& race, std::size_t lanes) {
  Words cells{race.work->title, in_milliseconds(race.bare)};
  for (const Lane& lane : race.lanes) cells.push_back(race.score(lane, "×"));
  cells.resize(2 + lanes);
  cells.push_back(std::to_string(race.rounds));
  return row(cells);
}

std::string absences(const std::vector<Race>& races) {
  Words lines;
  for (const Race& race : races) {
    for (const Lane& lane : race.lanes) {
      const std::string line = "- Not measured, " + lane.name + ": `` " + lane.absence + " ``\n";
      if (!lane.milliseconds && std::ranges::find(lines, line) == lines.end()) lines.push_back(line);
    }
  }
  return lines.empty() ? "" : join(lines, "") + "\n";
}

}  // namespace

std::string race_table(const std::vector<Race>& races, const Words& versions) {
  std::string text = "Medians from `./dev bench peers`; × is a multiple of bare.\nThe machine has " +
                     machine() + ".\nThe peers are " + join(versions, ", ") + ".\n\n" +
                     heading(races.front());
  for (const Race& race : races) text += row_of(race, races.front().lanes.size());
  return text + "\n" + absences(races) + "![The table's times as bars](peers.svg)\n";
}

}  // namespace sbx::bench
