#include "policy/commands/command_rule.hpp"

#include <algorithm>

#include "policy/policy_error.hpp"
#include "policy/shell/word_reader.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx {
namespace {

using Patterns = std::span<const std::string>;

[[noreturn]] void refuse(const std::string& text, const std::string& cause) {
  throw PolicyError("the command rule \"" + printable(text, 200) + "\" cannot be used: " + cause);
}

std::string pattern_of(const Word& word) {
  std::string pattern;
  for (std::size_t at = 0; at < word.text.size(); ++at) {
    const std::string letter(1, word.text[at]);
    pattern += std::ranges::binary_search(word.active, at) ? letter : escape_wildcards(letter);
  }
  return pattern;
}

std::vector<std::string> read_patterns(const std::string& text) {
  constexpr std::string_view expands =
      "it has an expansion; write * for what varies, or put it in single quotes";
  Script script;
  script.admit(text);
  Cursor cursor(text);
  WordReader reader(cursor, script, Dialect::bash, [&] { refuse(text, std::string(expands)); });
  std::vector<std::string> patterns;
  for (cursor.skip_blanks(); cursor.at_word() && cursor.peek() != '#'; cursor.skip_blanks()) {
    const Word word = reader.read_word();
    if (!word.is_known()) refuse(text, std::string(expands));
    const std::size_t name = name_length(word.source);
    if (patterns.empty() && name > 0 && word.source.substr(name).starts_with('=')) {
      refuse(text, "it begins with an assignment; begin with the program");
    }
    patterns.push_back(pattern_of(word));
  }
  if (cursor.peek() != '\0') {
    refuse(text, "it is not the words of one simple command; write a rule for each, without redirections");
  }
  if (patterns.empty())
    refuse(text, "it is empty; write a program and its arguments, as in \"git status *\"");
  return patterns;
}

/// Without a last `*`.
Patterns fixed_part(const CommandRule& rule) {
  const Patterns patterns = rule.words;
  return !patterns.empty() && patterns.back() == "*" ? patterns.first(patterns.size() - 1) : patterns;
}

bool matches(std::string_view pattern, const Word& word) {
  return word.is_known() && wildcard_matches(pattern, word.text);
}

/// Claude Code writes `push:*` for `push` and whatever follows. As a pattern it stands for `test:unit`.
bool catches_text(std::string_view pattern, std::string_view text) {
  return wildcard_matches(pattern, text) ||
         (pattern.ends_with(":*") && wildcard_matches(pattern.substr(0, pattern.size() - 2), text));
}

/// For deny and ask rules a gap is only more text, so `--force*` catches `--force=$x`.
bool surely_matches(std::string_view pattern, const Word& word) { return catches_text(pattern, word.text); }

bool names_program(std::string_view pattern, const Word& program) {
  const std::string_view path = program.text;
  if (catches_text(pattern, program_name(path))) return true;
  if (pattern.find('/') == std::string_view::npos) return false;
  if (pattern.ends_with(":*")) pattern.remove_suffix(2);
  // The base name of `./scripts/*` would be every program.
  const std::string_view base = program_name(pattern);
  return wildcard_matches(pattern, path) ||
         (!has_wildcard(base) && wildcard_matches(base, program_name(path)));
}

bool has_in_order(Patterns patterns, Words words) {
  for (const Word& word : words) {
    if (patterns.empty()) break;
    if (surely_matches(patterns.front(), word)) patterns = patterns.subspan(1);
  }
  return patterns.empty();
}

/// Whether the word after this one may be its value.
bool may_take_value(const Word& word) {
  if (!word.is_known()) return true;
  return word.text.starts_with('-') && word.text.find('=') == std::string::npos && word.text != "--no-pager";
}

}  // namespace

CommandRule CommandRule::parse(const std::string& text, std::string origin) {
  try {
    return {text, std::move(origin), read_patterns(text)};
  } catch (const Unreadable& error) {
    refuse(text, error.what());
  }
}

bool covers(const CommandRule& rule, Words words) {
  const Patterns patterns = fixed_part(rule);
  const bool takes_rest = patterns.size() < rule.words.size();
  if (takes_rest ? words.size() < patterns.size() : words.size() != patterns.size()) return false;
  if (!std::ranges::equal(patterns, words.first(patterns.size()), matches)) return false;
  // A wildcard in the program stays within one name: `python*` is no rule for `python/../../bin/rm`.
  return patterns.empty() || std::ranges::count(patterns[0], '/') == std::ranges::count(words[0].text, '/');
}

bool catches(const CommandRule& rule, Words words) {
  const Patterns patterns = fixed_part(rule);
  if (patterns.empty()) return true;
  return names_program(patterns.front(), words.front()) &&
         has_in_order(patterns.subspan(1), words.subspan(1));
}

bool catches_anywhere(const CommandRule& rule, Words words) {
  const Patterns patterns = fixed_part(rule);
  if (patterns.empty()) return true;
  const auto program =
      std::ranges::find_if(words, [&](const Word& word) { return names_program(patterns[0], word); });
  return program != words.end() && catches(rule, Words(program, words.end()));
}

bool could_catch(const CommandRule& rule, Words words) {
  Patterns patterns = fixed_part(rule);
  if (patterns.empty() || !names_program(patterns.front(), words.front())) return false;
  patterns = patterns.subspan(1);
  // Once another subcommand is named, an unknown word could still become an option, but no subcommand.
  bool is_settled = false;
  bool may_be_value = false;
  for (const Word& word : words.subspan(1)) {
    if (patterns.empty()) break;
    if (surely_matches(patterns.front(), word)) {
      patterns = patterns.subspan(1);
      is_settled = false;
    } else if (word.is_known()) {
      is_settled = is_settled || !(may_be_value || word.text.starts_with('-') || word.text.starts_with('+'));
    } else {
      while (!patterns.empty() && (!is_settled || patterns[0].starts_with('-')) && word.may_be(patterns[0])) {
        patterns = patterns.subspan(1);
        if (word.count == Word::Count::one) break;
      }
    }
    may_be_value = may_take_value(word);
  }
  return patterns.empty();
}

}  // namespace sbx
