#include "client/authoring/json_text.hpp"

#include <algorithm>

#include "policy/json/json_node.hpp"
#include "policy/lists.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

bool closes(char token) { return token == '}' || token == ']'; }

/// `member` indents by two blanks a level.
std::string indented_by(const std::string& step, const std::string& line) {
  const std::size_t blanks = line.find_first_not_of(' ');
  return join(JsonText::Lines(blanks / 2, step), "") + line.substr(blanks);
}

/// Takes the lines too, if nothing else is on them.
void erase_span(std::string& text, std::size_t begin, std::size_t end) {
  const std::size_t before = text.find_last_not_of(" \t", begin - 1);
  const std::size_t after = text.find_first_not_of(" \t\r", end);
  if (text.at(before) == '\n' && text.at(after) == '\n') {
    text.erase(before + 1, after - before);
  } else {
    text.erase(begin, end - begin);
  }
}

}  // namespace

JsonText::JsonText(std::string_view text)
    : text_(text), newline_(text.find("\r\n") == nowhere ? "\n" : "\r\n") {}

std::size_t JsonText::root() const {
  std::size_t at = 0;
  while (text_.substr(at).starts_with("\xef\xbb\xbf")) at += 3;
  return skip_blank(at);
}

std::vector<JsonText::Entry> JsonText::entries(std::size_t container) const {
  std::vector<Entry> found;
  for (std::size_t at = next(container); !closes(text_.at(at));) {
    found.push_back(entry_at(at));
    at = skip_blank(found.back().end);
    if (text_.at(at) == ',') at = next(at);
  }
  return found;
}

std::optional<std::size_t> JsonText::find(std::size_t object, const std::string& key) const {
  for (const auto& [begin, value, end] : entries(object)) {
    if (begin != value && parse_json_file(text_.substr(begin, token_end(begin) - begin), "").string == key)
      return value;
  }
  return std::nullopt;
}

Insertion JsonText::insert(std::size_t container, const Entries& entries) const {
  const bool empty = closes(text_.at(next(container)));
  const std::string indent = indent_at(container);
  std::string block;
  for (const std::string& line : with_commas(entries, !empty))
    block.append(indent).append("  ").append(line).append(newline_);
  if (const auto line = line_after(container)) return {*line, block};
  const std::string_view padding = text_[container + 1] == ' ' ? " " : "  ";
  return {container + 1, newline_ + block + indent + std::string(empty ? "" : padding)};
}

std::string JsonText::with(std::size_t container, const Lines& entry) const {
  const std::string first_indent = indent_at(next(root()));
  const std::string step = first_indent.empty() ? "  " : first_indent;
  const auto own_line = line_after(container);
  const std::string indent = indent_at(container) + (own_line ? step : "");
  Lines lines = with_commas({entry}, !closes(text_.at(next(container))));
  for (std::string& line : lines) line = indented_by(step, line);
  const std::string block = join(lines, newline_ + indent);
  return own_line ? std::string(text_).insert(*own_line, indent + block + newline_)
                  : std::string(text_).insert(container + 1, block);
}

std::string JsonText::replaced(std::size_t container, std::size_t index, std::string_view value) const {
  const Entry entry = entries(container).at(index);
  return std::string(text_).replace(entry.value, entry.end - entry.value, value);
}

std::string JsonText::without(std::size_t container, std::size_t index) const {
  const std::vector<Entry> all = entries(container);
  const Entry& entry = all.at(index);
  const std::size_t comma = skip_blank(entry.end);
  const bool has_comma = text_.at(comma) == ',';
  std::string text(text_);
  if (has_comma) text.erase(comma, 1);
  erase_span(text, entry.begin, entry.end);
  if (!has_comma && index > 0) text.erase(skip_blank(all[index - 1].end), 1);
  return text;
}

JsonText::Lines JsonText::with_commas(const Entries& entries, bool more_follow) {
  Lines lines;
  for (const Lines& entry : entries) {
    append(lines, entry);
    if (more_follow || &entry != &entries.back()) lines.back() += ',';
  }
  return lines;
}

JsonText::Lines JsonText::member(const std::string& key, std::string_view brackets, const Entries& entries) {
  Lines lines{(key.empty() ? "" : json_string(key) + ": ") + brackets.front()};
  for (const std::string& line : with_commas(entries, false)) lines.push_back("  " + line);
  lines.emplace_back(1, brackets.back());
  return lines;
}

std::size_t JsonText::skip_blank(std::size_t at) const {
  while ((at = text_.find_first_not_of(" \t\r\n", at)) < text_.size() && text_[at] == '/') {
    at = text_.at(at + 1) == '/' ? text_.find_first_of("\r\n", at) : text_.find("*/", at + 2) + 2;
  }
  return std::min(at, text_.size());
}

std::size_t JsonText::token_end(std::size_t at) const {
  if (text_.at(at) != '"') return at + 1;
  for (++at; text_.at(at) != '"'; ++at) {
    if (text_[at] == '\\') ++at;
  }
  return at + 1;
}

JsonText::Entry JsonText::entry_at(std::size_t begin) const {
  Entry entry{begin, begin, begin};
  int depth = 0;
  for (std::size_t at = begin; depth > 0 || (text_.at(at) != ',' && !closes(text_[at])); at = next(at)) {
    if (text_.at(at) == '{' || text_[at] == '[') ++depth;
    if (closes(text_[at])) --depth;
    if (depth == 0 && text_[at] == ':') entry.value = next(at);
    entry.end = token_end(at);
  }
  return entry;
}

std::string JsonText::indent_at(std::size_t at) const {
  const std::string_view line = text_.substr(text_.rfind('\n', at) + 1);
  return std::string(line.substr(0, line.find_first_not_of(" \t")));
}

std::optional<std::size_t> JsonText::line_after(std::size_t container) const {
  const std::size_t end = text_.find('\n', container);
  const std::string_view rest = trim(text_.substr(container + 1, end - container - 1));
  const bool is_free = rest.empty() || (rest.starts_with("//") && !contains(rest, '\r'));
  return is_free ? std::optional(end + 1) : std::nullopt;
}

}  // namespace sbx
