#include "policy/diff/unified_diff.hpp"

#include <algorithm>
#include <dtl/dtl.hpp>
#include <span>

#include "policy/lists.hpp"
#include "policy/text.hpp"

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

std::vector<Row> rows_between(const std::vector<std::string>& before, const std::vector<std::string>& after) {
  // The search takes quadratic time on texts that have little in common.
  constexpr std::size_t most_compared = 20'000;
  const auto [old_begin, new_begin] = std::ranges::mismatch(before, after);
  const auto [old_end, new_end] = std::mismatch(before.rbegin(), std::make_reverse_iterator(old_begin),
                                                after.rbegin(), std::make_reverse_iterator(new_begin));
  const std::vector gone(old_begin, old_end.base());
  const std::vector come(new_begin, new_end.base());
  std::vector<Row> rows;
  const auto add = [&](char mark, std::span<const std::string> lines) {
    for (const std::string& line : lines) rows.push_back({mark, line});
  };
  add(' ', {before.begin(), old_begin});
  if (gone.size() + come.size() > most_compared) {
    add('-', gone);
    add('+', come);
  } else {
    dtl::Diff<std::string> search(gone, come);
    search.compose();
    for (const auto& [line, edit] : search.getSes().getSequence())
      rows.push_back(
          {std::string_view("- +").at(static_cast<std::size_t>(edit.type - dtl::SES_DELETE)), line});
  }
  add(' ', {old_end.base(), before.end()});
  // Within one change, people expect what goes before what comes.
  for (auto change = rows.begin(); change != rows.end();) {
    const auto end = std::find_if(change, rows.end(), [](const Row& row) { return row.mark == ' '; });
    std::vector<Row> removed;
    std::vector<Row> added;
    for (auto row = change; row != end; ++row) (row->mark == '-' ? removed : added).push_back(*row);
    std::ranges::copy(added, std::ranges::copy(removed, change).out);
    change = end == rows.end() ? end : end + 1;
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

std::string unified_diff(const std::string& name, const std::optional<std::string>& before,
                         const std::optional<std::string>& after) {
  if (before == after) return "";
  const std::string old_name = before ? name : "/dev/null";
  const std::string new_name = after ? name : "/dev/null";
  if (contains(before.value_or("") + after.value_or(""), '\0'))
    return "Binary files " + old_name + " and " + new_name + " differ\n";
  return "--- " + old_name + "\n+++ " + new_name + "\n" +
         hunks_of(rows_between(lines_of(before.value_or("")), lines_of(after.value_or(""))));
}

std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) lines.emplace_back(take_line(text));
  return lines;
}

std::string diff_of_versions(const std::string& path, const Version& before, const Version& after) {
  constexpr std::array types{"nothing", "a file", "a program", "a link", "something that cannot be shown"};
  const auto text = [](const Version& one) {
    return one.type == Version::Type::absent ? std::nullopt : std::optional(one.content);
  };
  const auto type = [&](const Version& one) {
    return std::string(types.at(static_cast<std::size_t>(one.type)));
  };
  const bool is_plain = std::max(before.type, after.type) <= Version::Type::file || before.type == after.type;
  return (is_plain && after.type != Version::Type::link
              ? ""
              : printable(path) + ": " + type(before) + " becomes " + type(after) + "\n") +
         unified_diff(printable(path), text(before), text(after));
}

}  // namespace sbx
