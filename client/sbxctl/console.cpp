#include "client/sbxctl/console.hpp"

#include <algorithm>

#include "platform/posix/files.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/text.hpp"

namespace sbx::ctl {
namespace {

std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0U) != 0x80; }));
}

}  // namespace

void print(std::string_view text) { write_all(STDOUT_FILENO, text); }
void print_line(std::string_view text) { print(printable(text) + "\n"); }

void print_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(printable(row[i])));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      line.append(cell).append(widths[i] - width_of(cell) + 2, ' ');
    }
    text.append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
  }
  print(text);
}

std::string dropped_mark(std::int64_t bytes) {
  return counted(static_cast<std::uint64_t>(bytes), "byte") +
         " of output dropped here; a job keeps its last 4 MiB";
}

void tell(std::string_view lines) {
  std::string text;
  for (const std::string& line : split(lines, '\n')) text += "[sbx] " + printable(line) + "\n";
  try {
    write_all(STDERR_FILENO, text);
  } catch (const SystemError&) {
    // Nobody reads standard error, and that must not change the exit status.
    return;
  }
}

}  // namespace sbx::ctl
