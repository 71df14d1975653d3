#include "client/authoring/policy_patch.hpp"

#include <algorithm>

#include "client/authoring/unified_diff.hpp"
#include "policy/json_node.hpp"
#include "policy/lists.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

using Lines = std::vector<std::string>;
/// The members of an object or the items of a list, each without its comma.
using Entries = std::vector<Lines>;

Lines with_commas(const Entries& entries, bool more_follow) {
  Lines lines;
  for (const Lines& entry : entries) {
    append(lines, entry);
    if (more_follow || &entry != &entries.back()) lines.back() += ',';
  }
  return lines;
}

Lines member(const std::string& key, std::string_view brackets, const Entries& entries) {
  Lines lines{json_string(key) + ": " + brackets.front()};
  for (const std::string& line : with_commas(entries, false)) lines.push_back("  " + line);
  lines.emplace_back(1, brackets.back());
  return lines;
}

Entries list_entries(const Lines& items) {
  Entries entries;
  for (const std::string& item : items) entries.push_back({item});
  return entries;
}

Lines new_section(const std::string& name, const Additions::mapped_type& lists) {
  Entries entries;
  for (const auto& [key, items] : lists) entries.push_back(member(key, "[]", list_entries(items)));
  return member(name, "{}", entries);
}

/// Finds places in the text of a valid policy; the parser keeps only lines. A container is known by the
/// offset of its opening bracket.
class PolicyText {
 public:
  explicit PolicyText(std::string_view text)
      : text_(text), newline_(text.find("\r\n") == std::string_view::npos ? "\n" : "\r\n") {}

  [[nodiscard]] std::size_t root() const {
    std::size_t at = 0;
    while (text_.substr(at).starts_with("\xef\xbb\xbf")) at += 3;
    return skip_blank(at);
  }

  /// Where the value of a member begins.
  [[nodiscard]] std::optional<std::size_t> find(std::size_t object, const std::string& key) const {
    int depth = 1;
    for (std::size_t at = next(object); depth > 0 && at < text_.size(); at = next(at)) {
      if (text_[at] == '{' || text_[at] == '[') ++depth;
      if (text_[at] == '}' || text_[at] == ']') --depth;
      if (depth != 1 || text_[at] != '"' || text_.at(next(at)) != ':') continue;
      if (parse_json_file(text_.substr(at, token_end(at) - at), "").string == key) return next(next(at));
    }
    return std::nullopt;
  }

  /// At the container's start, where no line that is there needs a new comma.
  [[nodiscard]] Insertion insert(std::size_t container, const Entries& entries) const {
    const char first = text_.at(next(container));
    const bool empty = first == '}' || first == ']';
    const std::string indent = indent_at(container);
    std::string block;
    for (const std::string& line : with_commas(entries, !empty))
      block.append(indent).append("  ").append(line).append(newline_);
    const std::size_t end = text_.find('\n', container);
    const std::string_view rest = trim(text_.substr(container + 1, end - container - 1));
    if (rest.empty() || (rest.starts_with("//") && !contains(rest, '\r'))) return {end + 1, block};
    const std::string_view padding = text_[container + 1] == ' ' ? " " : "  ";
    return {container + 1, newline_ + block + indent + std::string(empty ? "" : padding)};
  }

 private:
  [[nodiscard]] std::size_t skip_blank(std::size_t at) const {
    while ((at = text_.find_first_not_of(" \t\r\n", at)) < text_.size() && text_[at] == '/') {
      at = text_.at(at + 1) == '/' ? text_.find_first_of("\r\n", at) : text_.find("*/", at + 2) + 2;
    }
    return std::min(at, text_.size());
  }

  /// Any character outside a string counts as a token.
  [[nodiscard]] std::size_t token_end(std::size_t at) const {
    if (text_.at(at) != '"') return at + 1;
    for (++at; text_.at(at) != '"'; ++at) {
      if (text_[at] == '\\') ++at;
    }
    return at + 1;
  }

  [[nodiscard]] std::size_t next(std::size_t at) const { return skip_blank(token_end(at)); }

  [[nodiscard]] std::string indent_at(std::size_t at) const {
    const std::string_view line = text_.substr(text_.rfind('\n', at) + 1);
    return std::string(line.substr(0, line.find_first_not_of(" \t")));
  }

  std::string_view text_;
  std::string newline_;
};

std::vector<Insertion> plan(const PolicyText& policy, const Additions& additions) {
  std::vector<Insertion> insertions;
  Entries sections;
  for (const auto& [name, lists] : additions) {
    const auto section = policy.find(policy.root(), name);
    if (!section) {
      sections.push_back(new_section(name, lists));
      continue;
    }
    Entries missing;
    for (const auto& [key, items] : lists) {
      if (const auto list = policy.find(*section, key)) {
        insertions.push_back(policy.insert(*list, list_entries(items)));
      } else {
        missing.push_back(member(key, "[]", list_entries(items)));
      }
    }
    if (!missing.empty()) insertions.push_back(policy.insert(*section, missing));
  }
  if (!sections.empty()) insertions.push_back(policy.insert(policy.root(), sections));
  std::ranges::sort(insertions, {}, &Insertion::offset);
  return insertions;
}

std::string new_policy(const Additions& additions) {
  Entries entries{{R"("version": 1)"}};
  for (const auto& [name, lists] : additions) entries.push_back(new_section(name, lists));
  return "{\n  " + join(with_commas(entries, false), "\n  ") + "\n}\n";
}

std::string unicode_escape(char32_t code) {
  if (code < 0x10000) return "\\u" + hexadecimal(code, 4);
  code -= 0x10000;
  return "\\u" + hexadecimal(0xd800 + (code >> 10U), 4) + "\\u" + hexadecimal(0xdc00 + (code & 0x3ffU), 4);
}

}  // namespace

PolicyPatch add_to_policy(const std::optional<std::string>& text, const std::string& file,
                          const Additions& additions) {
  std::string result = text.value_or("");
  if (additions.empty()) return {result, ""};
  if (contains(result, '\0'))
    throw PolicyError(printable(file) + ": is UTF-16, which a diff cannot change; save it as UTF-8");
  const auto insertions =
      text ? plan(PolicyText(*text), additions) : std::vector<Insertion>{{0, new_policy(additions)}};
  const std::string name = printable(file);
  std::string diff =
      "--- " + (text ? name : "/dev/null") + "\n+++ " + name + "\n" + diff_hunks(result, insertions);
  for (std::size_t i = insertions.size(); i-- > 0;) result.insert(insertions[i].offset, insertions[i].text);
  return {std::move(result), std::move(diff)};
}

std::string json_string(std::string_view text) {
  std::string quoted = "\"";
  while (!text.empty()) {
    const Character character = first_character(text);
    if (character.code == '"' || character.code == '\\') quoted += '\\';
    quoted += is_invisible(character.code) ? unicode_escape(character.code)
                                           : std::string(text.substr(0, character.size));
    text.remove_prefix(character.size);
  }
  return quoted + '"';
}

}  // namespace sbx
