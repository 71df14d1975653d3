#include "policy/logins/settings_entries.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "policy/lists.hpp"
#include "policy/secrets/secret_marks.hpp"
#include "policy/text.hpp"

namespace sbx {

namespace {

using Text = std::string_view;
constexpr std::size_t nowhere = Text::npos;
constexpr Text blanks = " \t\r\n";

/// Where the quote ends that opens the text; its size if it does not.
std::size_t end_of_quote(Text text) {
  std::size_t at = 1;
  while (at < text.size() && text[at] != text[0]) at += text[at] == '\\' && text[0] == '"' ? 2U : 1U;
  return std::min(at, text.size());
}

SettingsEntry take_word(Text& rest, Text stops = blanks) {
  rest.remove_prefix(std::min(rest.find_first_not_of(blanks), rest.size()));
  const bool is_quoted = !rest.empty() && ascii::is_quote(rest[0]);
  const std::size_t end = is_quoted ? end_of_quote(rest) : std::min(rest.find_first_of(stops), rest.size());
  const SettingsEntry word{
      {}, is_quoted ? rest.substr(1, end - 1) : rest.substr(0, end), 0, is_quoted ? rest[0] : '\0'};
  rest.remove_prefix(std::min(end + (is_quoted ? 1 : 0), rest.size()));
  return word;
}

class SettingsReader {
 public:
  Settings settings;

  bool read_netrc(Text rest) {
    while (!trim(rest).empty()) {
      const Text key = take_word(rest).value;
      if (key == "machine" || key == "default") {
        section_ = 0;
        enter(key == "machine" ? take_word(rest).value : key);
      } else if (key == "login" || key == "password" || key == "account") {
        add(key, take_word(rest));
      } else if (key == "port" || key == "protocol") {
        take_word(rest);
      } else if (key.starts_with('#') || key == "macdef") {
        const Text passed = rest.substr(0, rest.find(key == "macdef" ? "\n\n" : "\n"));
        rest.remove_prefix(passed.size());
        // A login that is commented out is still one.
        Text words = passed.substr(std::min(passed.find("password "), passed.size()));
        if (const Text name = take_word(words).value; !name.empty())
          settings.entries.push_back({name, take_word(words).value});
      } else {
        return false;
      }
    }
    return true;
  }

  bool read_json(Text rest) {
    Text key;
    Text flag;
    for (rest = trim(rest); !rest.empty(); rest = trim(rest)) {
      if (ascii::is_quote(rest[0])) {
        const SettingsEntry word = take_word(rest);
        const Text name = flag.starts_with("--") ? flag.substr(2) : key;
        trim(rest).starts_with(':') ? static_cast<void>(key = word.value) : add_with_inner(name, word);
        // In a list of arguments, an option names the value after it.
        flag = trim(rest).starts_with(',') && word.value.find('=') == nowhere ? word.value : Text();
      } else if (rest.starts_with("//") || rest.starts_with("/*")) {
        const Text comment = rest.substr(0, rest.find(rest[1] == '/' ? "\n" : "*/"));
        read_assignments(comment, false);
        rest.remove_prefix(comment.size());
      } else {
        if (rest[0] == '{') enter(key);
        if (rest[0] == '}' && !leave()) return false;
        rest.remove_prefix(1);
      }
    }
    return section_ == 0;
  }

  bool read_xml(Text text) {
    std::size_t comment_end = 0;
    for (std::size_t at = text.find('<'); at != nowhere; at = text.find('<', at + 1)) {
      if (at >= comment_end && text.substr(at).starts_with("<!--")) comment_end = text.find("-->", at);
      const std::size_t end = text.find_first_of("<>", at + 1);
      if (end == nowhere || text[end] == '<' || is_among(text[at + 1], "!?")) continue;
      const Text tag = text.substr(at + 1, end - at - 1);
      if (!tag.starts_with('/')) read_element(tag, text.substr(end + 1));
      if (at < comment_end || tag.ends_with('/')) continue;
      if (!tag.starts_with('/')) enter(tag.substr(0, tag.find_first_of(blanks)));
      if (tag.starts_with('/') && !leave()) return false;
    }
    return section_ == 0;
  }

  void read_lines(Text rest, bool to_line_end) {
    std::vector<std::size_t> indents;
    while (!rest.empty()) {
      const Text whole = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(whole.size() + 1, rest.size()));
      const Text line = trim(whole);
      const bool is_table = line.starts_with('[') && line.ends_with(']');
      if (line.empty()) continue;
      const auto indent = static_cast<std::size_t>(line.data() - whole.data());
      for (; line[0] != '#' && !indents.empty() && indent <= indents.back(); indents.pop_back()) leave();
      if (is_table) {
        section_ = 0;
        indents.clear();
        enter(line.substr(1, line.size() - 2));
      } else if (line[0] != '#' && line.ends_with(':') && line.find('=') == nowhere) {
        indents.push_back(indent);
        enter(line.substr(0, line.size() - 1));
      } else if (!read_assignments(line, to_line_end)) {
        read_two_words(line);
      }
    }
  }

 private:
  void enter(Text name) {
    settings.sections.push_back({name, section_});
    section_ = settings.sections.size() - 1;
  }
  bool leave() { return std::exchange(section_, settings.sections[section_].parent) != 0; }

  void add(Text key, SettingsEntry value) {
    value.key = key;
    value.section = section_;
    if (!value.value.empty()) settings.entries.push_back(value);
  }

  /// A value may hold more, as a command line or a connection string does.
  void add_with_inner(Text key, const SettingsEntry& value) {
    add(key, value);
    read_assignments(value.value, false);
  }

  void read_element(Text tag, Text after) {
    constexpr Text opening = "<![CDATA[";
    const Text name = tag.substr(0, tag.find_first_of(blanks));
    if (after.starts_with(opening)) {
      add(name, {{}, after.substr(opening.size(), after.substr(0, 8192).find("]]>") - opening.size())});
    } else {
      add(name, {{}, trim(after.substr(0, after.find('<'))), 0, '<'});
    }
    Text named;
    for (Text rest = tag.substr(name.size()); rest.find('=') != nowhere;) {
      const Text key = trim(rest.substr(0, rest.find('=')));
      rest.remove_prefix(rest.find('=') + 1);
      SettingsEntry value = take_word(rest);
      value.quote = '<';
      add(key == "value" && !named.empty() ? named : key, value);
      if (key == "key" || key == "name") named = value.value;
    }
  }

  /// Returns whether there was one.
  bool read_assignments(Text line, bool to_line_end) {
    constexpr int most_on_a_line = 64;
    int count = 0;
    for (std::size_t at = line.find_first_of("=:"); at != nowhere && count < most_on_a_line;
         at = line.find_first_of("=:", at + 1)) {
      Text rest = line.substr(at + 1);
      if (rest.empty() || (line[at] == ':' ? !is_among(rest[0], " \t\"'") : is_among(rest[0], "=>")))
        continue;
      Text key = trim(line.substr(0, at));
      if (!key.empty() && ascii::is_quote(key.back())) key.remove_suffix(1);
      const std::size_t before = key.find_last_of(" \t\"'{,(;?&=#");
      const bool is_inner = count++ != 0 || (before != nowhere && is_among(key[before], "{,(;?&="));
      const bool is_whole_line = !is_inner && (to_line_end || ascii::is_blank(rest[0]));
      if (is_whole_line && trim(rest).find_first_of("\"'") != 0) rest = rest.substr(0, rest.find(" #"));
      SettingsEntry value = take_word(rest, is_whole_line ? "" : is_inner ? " \t;&,\"'}" : " \t;\"'");
      value.value = trim(value.value);
      if (contains(std::array{"bearer", "basic", "token"}, lower_case(value.value)) &&
          rest.starts_with(' ')) {
        const Text word = take_word(rest, " \t;&,\"'}").value;
        value.value = {value.value.begin(), word.end()};
      }
      add(key.substr(before + 1), value);
    }
    return count != 0;
  }

  /// As in `set -x NAME value`, and in the settings of Yarn 1.
  void read_two_words(Text rest) {
    Text key = take_word(rest).value;
    while (key == "set" || key == "setenv" || key == "#" || key.starts_with('-')) key = take_word(rest).value;
    const SettingsEntry value = take_word(rest);
    if (trim(rest).empty() || trim(rest).starts_with('#')) add(key, value);
  }

  std::size_t section_ = 0;
};

}  // namespace

std::optional<Settings> read_settings(std::string_view text, SettingsSyntax syntax) {
  if (text.find('\0') != nowhere) return std::nullopt;
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  SettingsReader reader;
  if (trim(text).starts_with('{')) {
    if (!reader.read_json(text)) return std::nullopt;
  } else if (trim(text).starts_with('<')) {
    if (!reader.read_xml(text)) return std::nullopt;
  } else if (syntax == SettingsSyntax::netrc) {
    if (!reader.read_netrc(text)) return std::nullopt;
  } else {
    reader.read_lines(text, syntax == SettingsSyntax::lines);
  }
  return std::move(reader.settings);
}

std::string unescaped(const SettingsEntry& entry) {
  using Escapes = std::vector<std::pair<const char*, const char*>>;
  static const Escapes in_xml{
      {"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&apos;", "'"}, {"&amp;", "&"}};
  std::string value;
  for (std::size_t at = 0; at < entry.value.size(); ++at) {
    if (entry.quote == '"' && entry.value[at] == '\\' && at + 1 < entry.value.size() &&
        is_among(entry.value[at + 1], "\\\"/$"))
      ++at;
    value += entry.value[at];
  }
  if (entry.quote != '<') return value;
  for (const auto& [escape, letter] : in_xml) boost::algorithm::replace_all(value, escape, letter);
  return value;
}

}  // namespace sbx
