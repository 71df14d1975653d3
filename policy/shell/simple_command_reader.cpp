#include "policy/shell/simple_command_reader.hpp"

#include <array>

#include "policy/shell/expansion.hpp"
#include "policy/shell/variables.hpp"

namespace sbx {
namespace {

/// Each before those that it begins with.
constexpr std::array<std::string_view, 12> redirections{"<<<", "<<-", "<<", "<&",  "<>", "<",
                                                        ">>",  ">&",  ">|", "&>>", "&>", ">"};

struct SimpleCommandReader {
  Cursor& cursor;
  WordReader& words;
  Script& script;
  std::vector<HereDocument>& documents;
  SimpleCommand& command;
  std::optional<std::size_t> input_document = std::nullopt;

  void read() {
    const std::size_t start = cursor.place();
    const std::size_t assignments = script.assignments.size();
    for (; cursor.peek() != '#'; cursor.skip_blanks()) {
      if (cursor.at_word()) {
        if (!command.words.empty() || !read_assignment()) read_argument();
      } else if (!read_redirection("")) {
        break;
      }
      command.source = cursor.since(start);
    }
    forget_separator_of_read(assignments);
    if (input_document && *input_document < documents.size()) documents[*input_document].reader = &command;
  }

  /// In `IFS= read` the change lasts only for the builtin, and splits nothing but its input.
  void forget_separator_of_read(std::size_t first) {
    if (command.words.empty() || command.words.front().text != "read") return;
    if (script.assignments.size() == first + 1 && script.assignments.back().name == "IFS" &&
        script.assignments.back().source.data() == command.source.data()) {
      script.assignments.pop_back();
    }
  }

  bool read_assignment() {
    const std::size_t start = cursor.place();
    Cursor ahead = cursor;
    std::string name;
    while (is_name_letter(ahead.peek())) name += ahead.next();
    if (name_length(name) == 0) return false;
    if (ahead.take("[")) {
      cursor = ahead;
      read_element(name, start);
      return true;
    }
    const bool appends = ahead.take("+");
    if (!ahead.take("=")) return false;
    const Word word = words.read_word();
    const auto kind = kind_of_value(word, word.text.find('=') + 1);
    if (appends) words.note_bash_only(start);
    note_assignment(name, appends && kind == Assignment::Kind::inert ? Assignment::Kind::text : kind, word,
                    script);
    return true;
  }

  /// Before the program, bash reads `name[...]` as one word whatever is between the brackets.
  void read_element(const std::string& name, std::size_t start) {
    words.read_arithmetic(']');
    words.note_bash_only(start);
    const bool assigns = cursor.sees("=") || cursor.sees("+=");
    Word word = words.read_word();
    word.source = cursor.since(start);
    if (assigns) {
      note_assignment(name, Assignment::Kind::array, word, script);
    } else {
      word.text.assign(1, gap);
      command.words.push_back(std::move(word));
    }
  }

  void read_argument() {
    const std::size_t start = cursor.place();
    Word word = words.read_word();
    if (cursor.peek() == '<' || cursor.peek() == '>') {
      const bool is_quoted = word.source.find_first_of("'\"") != std::string_view::npos ||
                             word.source.size() != word.text.size() + 2 * continuations(word.source);
      const bool is_number = !is_quoted && word.text.size() < 10 && std::ranges::all_of(word.text, is_digit);
      const bool is_variable = !word.has_value && word.source.starts_with('{') && word.text.ends_with('}');
      if (is_variable) script.doubt(word, unparsed_syntax);
      if (is_number && word.text.size() > 1) words.note_bash_only(start);
      if ((is_number || is_variable) && read_redirection(word.text)) return;
    }
    expand_word(std::move(word), script, command.words);
  }

  static std::size_t continuations(std::string_view source) {
    return static_cast<std::size_t>(std::ranges::count(source, '\n'));
  }

  bool read_redirection(std::string_view descriptor) {
    const std::size_t start = cursor.place();
    const auto* found = std::ranges::find_if(redirections, [this](auto token) { return cursor.take(token); });
    if (found == redirections.end()) return false;
    const std::string_view token = *found;
    if (token.starts_with('&')) words.note_bash_only(start);
    cursor.skip_blanks();
    // Bash ends the word after the dash of `>&-`.
    Word target = token.ends_with('&') && cursor.take("-") ? Word() : read_target(token, start);
    const bool is_input = descriptor.empty() ? token.starts_with('<')
                                             : descriptor.find_first_not_of('0') == std::string_view::npos;
    const bool is_document = token == "<<" || token == "<<-";
    if (is_input) input_document = is_document ? std::optional(documents.size()) : std::nullopt;
    if (is_document) documents.emplace_back(target, token == "<<-", script);
    if (token != "<<<") target.text.assign(1, gap);
    if (is_input) command.input = std::move(target);
    return true;
  }

  Word read_target(std::string_view token, std::size_t start) {
    if (!cursor.at_word() || cursor.peek() == '#') {
      script.doubt(cursor.since(start), unparsed_syntax);
      return {};
    }
    Word target = words.read_word();
    // A file's name after `>&` is expanded twice.
    const bool is_plain =
        target.is_known() && target.active.empty() && target.text.find_first_of("$`(") == std::string::npos;
    if (token == ">&" && !is_plain) script.doubt(target, unparsed_syntax);
    if (!token.starts_with("<<")) {
      std::vector<Word> names;
      expand_word(target, script, names);
    }
    return target;
  }
};

}  // namespace

SimpleCommand& read_simple_command(Cursor& cursor, WordReader& words, Script& script,
                                   std::vector<HereDocument>& documents) {
  script.count_command();
  SimpleCommand& command = script.commands.emplace_back();
  SimpleCommandReader{cursor, words, script, documents, command}.read();
  return command;
}

}  // namespace sbx
