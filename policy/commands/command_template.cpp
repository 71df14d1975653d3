#include "policy/commands/command_template.hpp"

#include <algorithm>

#include "policy/policy_error.hpp"
#include "policy/shell/command_analysis.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

constexpr std::string_view files_placeholder = "{{files}}";

std::vector<std::string_view> placeholders_in(std::string_view text) {
  std::vector<std::string_view> found;
  for (auto at = text.find("{{"); at != std::string_view::npos; at = text.find("{{", at + 1)) {
    const std::size_t length = placeholder_length(text.substr(at));
    if (length > 0) found.push_back(text.substr(at, length));
  }
  return found;
}

std::string name_of(std::string_view placeholder) {
  return std::string(placeholder.substr(2, placeholder.size() - 4));
}

std::size_t place_in(std::string_view text, std::string_view piece) {
  return static_cast<std::size_t>(piece.data() - text.data());
}

/// Not `shell_word`: dash has no `$'...'`, and a bare word could be a keyword or a descriptor's number.
std::string single_quoted(std::string_view value) {
  std::string word = "'";
  for (const char letter : value) {
    // In double quotes, because Shift JIS and GBK take a backslash as the second byte of a character.
    word += letter == '\'' ? std::string_view(R"('"'"')") : std::string_view(&letter, 1);
  }
  return word + "'";
}

void check_quoting(std::string_view text, const Script& script) {
  std::set<const char*> bare;
  for (const std::string_view placeholder : script.placeholders) bare.insert(placeholder.data());
  for (const std::string_view placeholder : placeholders_in(text)) {
    const std::size_t at = place_in(text, placeholder);
    const bool follows_dollar = at > 0 && text[at - 1] == '$';
    if (bare.contains(placeholder.data()) && !follows_dollar) continue;
    throw PolicyError(
        "the placeholder " + std::string(placeholder) +
        " is inside quotes, a here-document, a comment, backticks, ${...} or arithmetic, or follows "
        "\\ or $; write it outside them, as in 'text '" +
        std::string(placeholder) + ", since its value is quoted for you");
  }
}

void check_files(std::string_view text, const Script& script) {
  std::set<const char*> whole;
  for (const SimpleCommand& command : script.commands) {
    for (const Word& word : command.words) {
      if (word.source == files_placeholder) whole.insert(word.source.data());
    }
  }
  for (const std::string_view placeholder : placeholders_in(text)) {
    if (placeholder != files_placeholder || whole.contains(placeholder.data())) continue;
    throw PolicyError(
        "{{files}} gives several words; write it as a whole argument, with a space on each side");
  }
}

[[noreturn]] void refuse_use(std::string_view source, std::string_view reason) {
  throw PolicyError(
      "a placeholder's value would not stay text in \"" + printable(source, 200) +
      "\": " + std::string(reason) +
      "; write the placeholder as an argument of a named program, after -- if it could pass for an "
      "option, as in sh -c 'make \"$1\"' sh {{target}}");
}

void check_use(std::string_view text, const CommandAnalysis& reading) {
  for (const Part& part : reading.parts()) {
    if (part.has_value) refuse_use(part.source.empty() ? text : part.source, part.doubt);
  }
  for (const Doubt& doubt : reading.script().doubts) {
    if (doubt.has_value) refuse_use(doubt.source, doubt.reason);
    // Where the reader may differ from bash, so may its idea of what is inside quotes.
    if (doubt.reason == unparsed_syntax && !reading.script().placeholders.empty()) {
      throw PolicyError("a template with placeholders must be understood whole, but at \"" +
                        printable(doubt.source, 200) + "\" " + std::string(doubt.reason) +
                        "; move that into a script, and give it the placeholders as arguments");
    }
  }
}

std::size_t shared_words(Words one, Words other) {
  const auto is_same = [](const Word& left, const Word& right) {
    return left.is_known() && left.text == right.text;
  };
  return static_cast<std::size_t>(std::ranges::mismatch(one, other, is_same).in1 - one.begin());
}

}  // namespace

CommandTemplate::CommandTemplate(std::string text) : text_(std::move(text)) {
  try {
    const CommandAnalysis reading(text_, CommandAnalysis::Source::declared_template);
    if (trim(text_).empty())
      throw PolicyError("the template is empty; write a command, as in make {{target}}");
    check_quoting(text_, reading.script());
    check_files(text_, reading.script());
    check_use(text_, reading);
  } catch (const Unreadable& error) {
    throw PolicyError(std::string("the template cannot be read: ") + error.what());
  }
  std::set<std::string_view> seen;
  for (const std::string_view placeholder : placeholders_in(text_)) {
    if (seen.insert(placeholder).second) names_.push_back(name_of(placeholder));
  }
}

std::string CommandTemplate::fill(const TemplateValues& values) const {
  std::string filled;
  std::size_t done = 0;
  for (const std::string_view placeholder : placeholders_in(text_)) {
    const std::size_t at = place_in(text_, placeholder);
    std::vector<std::string> words;
    for (const std::string& value : values.at(name_of(placeholder))) words.push_back(single_quoted(value));
    filled.append(text_, done, at - done).append(join(words, " "));
    done = at + placeholder.size();
  }
  return filled.append(text_, done);
}

std::size_t CommandTemplate::likeness(const std::string& simple_command) const {
  try {
    const CommandAnalysis own(text_, CommandAnalysis::Source::declared_template);
    const CommandAnalysis other(simple_command);
    std::size_t most = 0;
    for (const Part& mine : own.parts()) {
      if (mine.role == Part::Role::wrapper || mine.role == Part::Role::guessed) continue;
      for (const Part& theirs : other.parts()) most = std::max(most, shared_words(mine.words, theirs.words));
    }
    return most;
  } catch (const Unreadable&) {
    return 0;  // A part's text may have been cut short.
  }
}

}  // namespace sbx
