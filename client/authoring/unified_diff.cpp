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

}  // namespace

std::string diff_hunks(std::string_view text, const std::vector<Insertion>& insertions) {
  const std::vector<Row> rows = rows_of(text, insertions);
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

}  // namespace sbx
