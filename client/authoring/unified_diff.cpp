#include "client/authoring/unified_diff.hpp"

#include <algorithm>
#include <span>

namespace sbx {
namespace {

constexpr std::size_t context = 3;

struct Row {
  char mark;  ///< A blank, `-` or `+`.
  std::string line;
};

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
  text.remove_prefix(line.size());
  return line;
}

void add_rows(std::vector<Row>& rows, std::string_view before, std::string_view after) {
  const bool stays = after == before || after.ends_with("\n" + std::string(before));
  if (stays) after.remove_suffix(before.size());
  if (!stays) rows.push_back({'-', std::string(before)});
  while (!after.empty()) rows.push_back({'+', std::string(take_line(after))});
  if (stays && !before.empty()) rows.push_back({' ', std::string(before)});
}

std::vector<Row> rows_of(std::string_view text, const std::vector<Insertion>& insertions) {
  std::vector<Row> rows;
  auto insertion = insertions.begin();
  for (std::size_t start = 0; !text.empty() || insertion != insertions.end();) {
    const std::string_view before = take_line(text);
    std::string after(before);
    for (; insertion != insertions.end() && (text.empty() || insertion->offset < start + before.size());
         ++insertion)
      after.insert(insertion->offset - start + after.size() - before.size(), insertion->text);
    add_rows(rows, before, after);
    start += before.size();
  }
  return rows;
}

using Lines = std::span<const std::string>;

/// The fewest lines to pass over on each side, after which both have the same line.
std::pair<std::size_t, std::size_t> next_in_common(Lines before, Lines after) {
  for (std::size_t sum = 0; sum < before.size() + after.size(); ++sum) {
    for (std::size_t gone = sum - std::min(sum, after.size()); gone <= sum && gone < before.size(); ++gone) {
      if (sum - gone < after.size() && before[gone] == after[sum - gone]) return {gone, sum - gone};
    }
  }
  return {before.size(), after.size()};
}

std::vector<Row> rows_between(Lines before, Lines after) {
  std::vector<Row> rows;
  const auto take = [&](Lines& side, std::size_t count, char mark) {
    for (const std::string& line : side.first(count)) rows.push_back({mark, line});
    side = side.subspan(count);
  };
  // The common end goes first, or a brace inside an added block would pass for the one after it.
  const auto same = std::mismatch(before.rbegin(), before.rend(), after.rbegin(), after.rend()).first;
  Lines ending = before.last(static_cast<std::size_t>(same - before.rbegin()));
  before = before.first(before.size() - ending.size());
  after = after.first(after.size() - ending.size());
  while (!before.empty() || !after.empty()) {
    const auto [gone, added] = next_in_common(before, after);
    take(before, gone, '-');
    take(after, added, '+');
    if (before.empty()) break;
    take(before, 1, ' ');
    after = after.subspan(1);
  }
  take(ending, ending.size(), ' ');
  return rows;
}

/// The lines of one side, which lacks those with the mark `absent`.
std::string range(std::span<const Row> earlier, std::span<const Row> hunk, char absent) {
  const auto present = [&](const Row& row) { return row.mark != absent; };
  const auto count = std::ranges::count_if(hunk, present);
  return std::to_string(std::ranges::count_if(earlier, present) + (count == 0 ? 0 : 1)) + "," +
         std::to_string(count);
}

std::string hunk_text(std::span<const Row> earlier, std::span<const Row> hunk) {
  std::string text = "@@ -" + range(earlier, hunk, '+') + " +" + range(earlier, hunk, '-') + " @@\n";
  for (const auto& [mark, line] : hunk) {
    text += mark + line;
    if (!line.ends_with('\n')) text += "\n\\ No newline at end of file\n";
  }
  return text;
}

std::string hunks_of(const std::vector<Row>& rows) {
  const std::span<const Row> all(rows);
  std::string hunks;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (rows[at].mark == ' ') continue;
    const std::size_t first = at - std::min(at, context);
    for (std::size_t ahead = at; ahead < rows.size() && ahead <= at + (2 * context) + 1; ++ahead) {
      if (rows[ahead].mark != ' ') at = ahead;
    }
    hunks += hunk_text(all.first(first), all.subspan(first, std::min(at + context + 1, rows.size()) - first));
  }
  return hunks;
}

}  // namespace

std::string diff_hunks(std::string_view text, const std::vector<Insertion>& insertions) {
  return hunks_of(rows_of(text, insertions));
}

std::string diff_between(std::string_view before, std::string_view after) {
  return hunks_of(rows_between(lines_of(before), lines_of(after)));
}

std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) lines.emplace_back(take_line(text));
  return lines;
}

}  // namespace sbx
