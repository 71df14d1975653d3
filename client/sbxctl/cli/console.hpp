#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sbx::ctl {

using Rows = std::vector<std::vector<std::string>>;

enum class Tone : std::uint8_t { plain, strong, good, notable, bad };

struct TableLook {
  bool heading = false;                ///< Whether the first row is one.
  std::optional<std::size_t> state{};  ///< The column whose words have a tone.
  std::size_t columns = SIZE_MAX;      ///< A wider row is cut.
};

/// Whether the user has nothing against colour on a terminal: `NO_COLOR` and `TERM=dumb` have.
bool wants_colour();
/// The text made printable, and in colour if standard output is a terminal.
std::string toned(std::string_view text, Tone tone);
/// For one of sbx's own words for a state, such as "waiting" or "refused".
Tone tone_of(std::string_view state);

/// To standard output, as it is.
void print(std::string_view text);
/// One line to standard output, made printable.
void print_line(std::string_view text, Tone tone = Tone::plain);
/// A unified diff, made printable but for its tabs.
void print_diff(std::string_view diff);
/// Rows in aligned columns, made printable.
void print_table(const Rows& rows, const TableLook& look = {});
/// Says that so many bytes of a job's output are no longer kept.
std::string dropped_mark(std::int64_t bytes);

/// Asks on the terminal that standard input must be. Keys typed ahead do not count, and only a yes is one.
bool confirms(std::string_view question);

/// sbx's own lines, to standard error, each after `[sbx]`.
void tell(std::string_view lines);

}  // namespace sbx::ctl
