#include "policy/shell/expansion.hpp"

#include <algorithm>

namespace sbx {
namespace {

constexpr std::size_t nowhere = std::string::npos;
constexpr std::size_t most_alternatives = 32;

/// The word's unquoted special characters, in order.
std::string marks_of(const Word& word) {
  std::string marks;
  for (const std::size_t at : word.active) marks += word.text[at];
  return marks;
}

/// What is between the first `{` and the last `}`, if bash may expand it.
std::string_view braced_part(const Word& word, std::string_view marks) {
  const std::size_t open = marks.find('{');
  const std::size_t close = marks.rfind('}');
  if (open == nowhere || close == nowhere || close < open) return {};
  const std::size_t start = word.active[open] + 1;
  const std::string_view part = std::string_view(word.text).substr(start, word.active[close] - start);
  return marks.find(',', open) < close || part.find("..") != nowhere ? part : std::string_view();
}

bool append_alternatives(const Word& word, std::string_view marks, Script& script, std::vector<Word>& words) {
  if (!word.is_known() || marks.size() < 3 || marks.size() > most_alternatives + 1) return false;
  if (marks.front() != '{' || marks.back() != '}' || marks.find_first_not_of(',', 1) != marks.size() - 1) {
    return false;
  }
  const std::string head = word.text.substr(0, word.active.front());
  const std::string tail = word.text.substr(word.active.back() + 1);
  const auto is_empty = [](std::size_t one, std::size_t next) { return next == one + 1; };
  // Whether an empty word stays depends on its quotes, and a tilde is expanded afterwards.
  if (head.empty() && tail.empty() &&
      std::ranges::adjacent_find(word.active, is_empty) != word.active.end()) {
    return false;
  }
  if (word.text.find('~', 1) != nowhere) return false;
  script.charge((marks.size() - 2) * (head.size() + tail.size() + 16));
  for (std::size_t i = 1; i < marks.size(); ++i) {
    Word& made = words.emplace_back();
    const std::size_t start = word.active[i - 1] + 1;
    made.text.append(head).append(word.text, start, word.active[i] - start).append(tail);
    made.source = word.source;
    made.from_braces = true;
  }
  return true;
}

/// Braces are expanded first, so `{$,}{x@P}` and the backtick in `{Z..a}` become syntax.
bool may_make_syntax(std::string_view braced, std::string_view marks) {
  for (auto at = braced.find("..", 1); at != nowhere; at = braced.find("..", at + 1)) {
    if (at + 2 == braced.size()) break;
    const char from = braced[at - 1];
    const char to = braced[at + 2];
    if (std::min(from, to) >= 'A' && std::min(from, to) <= 'Z' && std::max(from, to) >= 'a') return true;
  }
  return marks.find('$') != nowhere;
}

void blur(Word& word, std::string_view marks, std::string_view braced) {
  const bool has_set = marks.find('[') != nowhere && marks.find(']', marks.find('[')) != nowhere;
  const std::string specials = std::string("*?") + (has_set ? "[]" : "") + (braced.empty() ? "" : "{}");
  const std::size_t first = marks.find_first_of(specials);
  if (first == nowhere) return;
  const bool is_range = marks == "{}" && braced.find_first_not_of("0123456789.-") == nowhere;
  const std::size_t start = word.active[first];
  word.text.replace(start, word.active[marks.find_last_of(specials)] + 1 - start, 1, gap);
  word.is_opaque = word.is_opaque || !is_range;
  word.count = std::max(word.count, Word::Count::alike);
}

}  // namespace

void expand_word(Word word, Script& script, std::vector<Word>& words) {
  if (!word.active.empty()) {
    const std::string marks = marks_of(word);
    const std::string_view braced = braced_part(word, marks);
    if (!braced.empty()) {
      if (may_make_syntax(braced, marks) || word.has_value) script.doubt(word, unparsed_syntax);
      if (append_alternatives(word, marks, script, words)) return;
    }
    blur(word, marks, braced);
    word.active.clear();
  }
  words.push_back(std::move(word));
}

}  // namespace sbx
