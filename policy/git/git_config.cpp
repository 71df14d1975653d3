#include "policy/git/git_config.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "policy/lists.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

constexpr std::string_view key_letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-";

/// Each step returns false for what git would reject.
class Reader {
 public:
  explicit Reader(std::string_view text) : rest_(text) {}

  bool read(std::vector<GitSetting>& settings) {
    GitSetting current;
    for (skip(" \t\n"); !rest_.empty(); skip(" \t\n")) {
      if (rest_.front() == '#' || rest_.front() == ';') {
        skip_comment();
      } else if (take('[')) {
        if (!read_header(current)) return false;
      } else {
        if (current.section.empty() || !read_setting(current)) return false;
        settings.push_back(current);
      }
    }
    return true;
  }

 private:
  std::string_view skip(std::string_view letters) {
    const std::string_view skipped = rest_.substr(0, rest_.find_first_not_of(letters));
    rest_.remove_prefix(skipped.size());
    return skipped;
  }
  void skip_comment() { rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size())); }
  bool take(char letter) {
    const bool there = rest_.starts_with(letter);
    if (there) rest_.remove_prefix(1);
    return there;
  }
  /// The end of the text reads as the end of a line.
  char next() {
    const char letter = rest_.empty() ? '\n' : rest_.front();
    take(letter);
    return letter;
  }

  /// The old form `[section.subsection]` stays one name, which is on no list of harmless keys.
  bool read_header(GitSetting& current) {
    current.section = lower_case(skip(std::string(".").append(key_letters)));
    current.subsection.reset();
    if (take(']')) return !current.section.empty();
    if (skip(" \t").empty() || !take('"')) return false;
    current.subsection.emplace();
    for (char letter = next(); letter != '"'; letter = next()) {
      if (letter == '\\') letter = next();
      if (letter == '\n') return false;
      *current.subsection += letter;
    }
    return take(']');
  }

  bool read_setting(GitSetting& current) {
    current.key = lower_case(skip(key_letters));
    current.value.reset();
    if (current.key.empty() || current.key.front() < 'a') return false;
    skip(" \t");
    return rest_.empty() || take('\n') || (take('=') && read_value(current.value.emplace()));
  }

  bool read_value(std::string& value) {
    constexpr std::string_view escapes = "\nntb\\\"";
    constexpr std::array<std::string_view, escapes.size()> meanings{"", "\n", "\t", "\b", "\\", "\""};
    std::string blanks;
    for (bool quoted = false;;) {
      const char letter = next();
      if (letter == '\n') return !quoted;
      if (!quoted && (letter == '#' || letter == ';')) {
        skip_comment();
      } else if (!quoted && (letter == ' ' || letter == '\t')) {
        if (!value.empty()) blanks += letter;
      } else if (letter == '\\') {
        const std::size_t escape = escapes.find(next());
        if (escape == std::string_view::npos) return false;
        value.append(std::exchange(blanks, {})).append(meanings.at(escape));
      } else {
        value += std::exchange(blanks, {});
        quoted = quoted != (letter == '"');
        if (letter != '"') value += letter;
      }
    }
  }

  std::string_view rest_;
};

std::string without_marks(std::string_view text) {
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at, 2) != "\r\n") plain += text[at];
  }
  return plain;
}

}  // namespace

std::optional<std::vector<GitSetting>> parse_git_config(std::string_view text) {
  const std::string plain = without_marks(text);
  std::vector<GitSetting> settings;
  const bool odd = text.size() > max_git_config_bytes ||
                   plain.find_first_of(std::string_view("\0\r\v\f", 4)) != std::string::npos;
  return !odd && Reader(plain).read(settings) ? std::optional(std::move(settings)) : std::nullopt;
}

std::vector<GitSetting> skim_git_config(std::string_view text) {
  std::string plain = without_marks(text);
  std::ranges::replace(plain, '\r', ' ');
  std::vector<GitSetting> settings;
  Reader(plain).read(settings);
  return settings;
}

}  // namespace sbx
