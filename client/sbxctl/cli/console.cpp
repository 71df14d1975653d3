#include "client/sbxctl/cli/console.hpp"

#include <termios.h>

#include <algorithm>
#include <array>

#include "client/sbxctl/cli/text_width.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/text.hpp"

namespace sbx::ctl {
namespace {

constexpr std::size_t gap = 2;

std::vector<std::size_t> widths_of(const Rows& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(printable(row[i])));
  }
  return widths;
}

std::string lay_out(const std::vector<std::string>& row, const std::vector<std::size_t>& widths,
                    const TableLook& look, bool is_heading) {
  std::string line;
  for (std::size_t i = 0, start = 0; i < row.size() && start < look.columns; start += widths[i++] + gap) {
    const std::string cell = cut_to_width(printable(row[i]), look.columns - start);
    const Tone tone = look.state == i ? tone_of(cell) : Tone::plain;
    line.append(toned(cell, is_heading ? Tone::strong : tone)).append(widths[i] + gap - width_of(cell), ' ');
  }
  return line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
}

}  // namespace

bool wants_colour() {
  const Environment environment = current_environment();
  return variable(environment, "NO_COLOR").empty() && variable(environment, "TERM") != "dumb";
}

std::string toned(std::string_view text, Tone tone) {
  if (tone == Tone::plain || text.empty()) return printable(text);
  static const bool in_colour = ::isatty(STDOUT_FILENO) == 1 && wants_colour();
  constexpr std::array starts{"", "\x1b[1m", "\x1b[32m", "\x1b[33m", "\x1b[31m"};
  return in_colour ? starts.at(static_cast<std::size_t>(tone)) + printable(text) + "\x1b[0m"
                   : printable(text);
}

Tone tone_of(std::string_view state) {
  const auto is_one_of = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return state.starts_with(word); });
  };
  if (is_one_of({"allow", "running", "job", "created", "restored", "ok"})) return Tone::good;
  if (is_one_of({"asked", "waiting", "modified", "replaced", "left"})) return Tone::notable;
  return is_one_of({"deny", "refused", "removed", "timed-out", "lost", "PROBLEM"}) ? Tone::bad : Tone::plain;
}

void print(std::string_view text) { write_all(STDOUT_FILENO, text); }
void print_line(std::string_view text, Tone tone) { print(toned(text, tone) + "\n"); }

void print_diff(std::string_view diff) {
  std::string text;
  for (std::string line : split(diff.substr(0, diff.size() - 1), '\n')) {
    if (line.ends_with('\r')) line.pop_back();
    std::vector<std::string> cells = split(line, '\t');
    const Tone tone = line.starts_with('+') ? Tone::good : line.starts_with('-') ? Tone::bad : Tone::plain;
    for (std::string& cell : cells) cell = toned(cell, tone);
    text += join(cells, "\t") + "\n";
  }
  print(text);
}

void print_table(const Rows& rows, const TableLook& look) {
  const std::vector<std::size_t> widths = widths_of(rows);
  std::string text;
  for (const auto& row : rows) text += lay_out(row, widths, look, look.heading && text.empty());
  print(text);
}

std::string dropped_mark(std::int64_t bytes) {
  return counted(static_cast<std::uint64_t>(bytes), "byte") +
         " of output dropped here; a job keeps its last 4 MiB";
}

bool confirms(std::string_view question) {
  ::tcflush(STDIN_FILENO, TCIFLUSH);
  print(printable(question) + " [y/N] ");
  std::array<char, 64> line{};
  const ssize_t size = ::read(STDIN_FILENO, line.data(), line.size());
  const std::string answer =
      lower_case(trim({line.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))}));
  return answer == "y" || answer == "yes";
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
