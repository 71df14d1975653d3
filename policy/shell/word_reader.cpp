#include "policy/shell/word_reader.hpp"

#include "policy/shell/ansi_quotes.hpp"
#include "policy/shell/expansion.hpp"
#include "policy/shell/shell_reader.hpp"
#include "policy/shell/variables.hpp"

namespace sbx {
namespace {

constexpr std::string_view indirect = "it takes a variable's text as a name or as code";

bool is_one_of(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

bool could_expand(std::string_view text) { return text.find_first_of("$`}\"\\") != std::string_view::npos; }

bool opens_array(std::string_view source) {
  const std::size_t length = name_length(source);
  return length > 0 && is_among(source.substr(length), "= +=");
}

}  // namespace

Word WordReader::read_word(Place place) {
  Word word;
  cursor_.peek();
  const std::size_t start = cursor_.place();
  const std::size_t values = script_.values_seen;
  while (cursor_.at_word()) read_piece(word, Quoting::none);
  while (cursor_.peek() == '(' && cursor_.place() > start) {
    if (place == Place::argument && !word.is_opaque && opens_array(cursor_.since(start))) {
      read_array(word);
    } else if (is_one_of(cursor_.since(start).back(), "?*+@!")) {
      cursor_.next();
      read_enclosed(')', Quoting::none);
      word.add_opaque_gap();
      word.count = Word::Count::any;
      if (place == Place::argument) doubt_since(start);
    } else {
      break;
    }
    if (word.is_array && cursor_.at_word()) doubt_since(start);
    while (cursor_.at_word()) read_piece(word, Quoting::none);
  }
  word.source = cursor_.since(start);
  word.has_value = script_.values_seen != values;
  return word;
}

Word WordReader::read_document() {
  Word word;
  while (cursor_.peek() != '\0') {
    if (is_one_of(cursor_.peek(), "\\$`") && !cursor_.sees("$'")) {
      read_piece(word, Quoting::loose);
    } else {
      word.text += cursor_.next();
    }
  }
  return word;
}

void WordReader::read_piece(Word& word, Quoting quoting) {
  switch (cursor_.peek()) {
    case '\\': read_escape(word, quoting); break;
    case '\'': read_single_quotes(word, quoting); break;
    case '"': read_double_quotes(word); break;
    case '`': read_backticks(word, quoting); break;
    case '$': read_dollar(word, quoting); break;
    default:
      if (quoting == Quoting::none) {
        read_plain(word);
      } else {
        if (cursor_.sees("<(") || cursor_.sees(">(")) script_.doubt(cursor_.rest(), unparsed_syntax);
        word.text += cursor_.next();
      }
  }
}

void WordReader::read_plain(Word& word) {
  const char letter = cursor_.peek();
  if (letter == '{' && read_placeholder(word)) return;
  cursor_.next();
  if (is_name_letter(letter)) {
    word.text += letter;
  } else if ((letter == '<' || letter == '>') && cursor_.take("(")) {
    read_substitution_();
    word.text += "/dev/fd/";
    word.add_opaque_gap();
  } else if (letter == '~' && word.text.empty() && is_one_of(cursor_.peek(), "+-0123456789")) {
    while (is_one_of(cursor_.peek(), "+-0123456789")) cursor_.next();
    word.add_opaque_gap();
  } else {
    if (is_one_of(letter, "*?[]{},")) word.active.push_back(word.text.size());
    word.text += letter;
  }
}

bool WordReader::read_placeholder(Word& word) {
  const std::size_t length = script_.is_template ? placeholder_length(cursor_.rest()) : 0;
  if (length == 0) return false;
  const std::string_view placeholder = cursor_.rest().substr(0, length);
  if (enclosures_ == 0 && open_quotes_ == 0) script_.placeholders.push_back(placeholder);
  ++script_.values_seen;
  cursor_.move_to(cursor_.place() + length);
  // The caller makes sure that no file looks like an option.
  if (placeholder == "{{files}}") {
    word.text += '/';
    word.count = std::max(word.count, Word::Count::alike);
  }
  word.add_opaque_gap();
  return true;
}

void WordReader::read_escape(Word& word, Quoting quoting) {
  cursor_.next();
  const char letter = cursor_.next_raw();
  const bool escapes = quoting == Quoting::none || is_one_of(letter, "$`\\") ||
                       (letter == '"' && quoting == Quoting::double_quotes);
  if (!escapes || letter == '\0') word.text += '\\';
  if (letter != '\0') word.text += letter;
}

void WordReader::read_single_quotes(Word& word, Quoting quoting) {
  const std::size_t start = cursor_.place();
  cursor_.next();
  const std::string_view body = cursor_.take_raw_until('\'');
  if (cursor_.next_raw() == '\0') throw Unbalanced("single quote");
  word.text += body;
  // In "${x:-'...'}" the quotes hide a brace, yet what is between them is expanded.
  if (quoting != Quoting::none && could_expand(body)) {
    doubt_since(start);
    read_as_far_as_possible([&] { read_document_text(body, script_, dialect_); });
  }
}

void WordReader::read_ansi_quotes(Word& word) {
  const std::size_t start = cursor_.place();
  for (char letter = cursor_.next_raw(); letter != '\''; letter = cursor_.next_raw()) {
    if (letter == '\0') throw Unbalanced("single quote");
    if (letter == '\\') cursor_.next_raw();
  }
  note_bash_only(start - 2);
  const std::string_view body = cursor_.since(start);
  const auto bytes = decode_ansi_quotes(body.substr(0, body.size() - 1));
  // Inside `${...}` bash may expand the result once more.
  const bool is_inert = bytes && !could_expand(*bytes) && bytes->find('\'') == std::string::npos;
  if (enclosures_ > 0 && !is_inert) doubt_since(start - 2);
  if (bytes) {
    word.text += *bytes;
  } else {
    word.add_opaque_gap();
  }
}

void WordReader::read_double_quotes(Word& word) {
  cursor_.next();
  ++open_quotes_;
  while (!cursor_.take("\"")) {
    const char letter = cursor_.peek();
    if (letter == '\0') throw Unbalanced("double quote");
    if (letter == '\\' || letter == '$' || letter == '`') {
      read_piece(word, Quoting::double_quotes);
    } else {
      word.text += cursor_.next();
    }
  }
  --open_quotes_;
}

void WordReader::read_backticks(Word& word, Quoting quoting) {
  const std::size_t start = cursor_.place();
  cursor_.next();
  std::string code;
  bool is_ambiguous = false;
  for (char letter = cursor_.next(); letter != '`'; letter = cursor_.next()) {
    if (letter == '\\') {
      letter = cursor_.next_raw();
      is_ambiguous = is_ambiguous || (letter == '"' && (quoting == Quoting::loose || enclosures_ > 0));
      if (!is_one_of(letter, quoting == Quoting::double_quotes ? "$`\\\"" : "$`\\")) code += '\\';
    }
    if (letter == '\0') throw Unbalanced("backtick");
    code += letter;
  }
  if (is_ambiguous) doubt_since(start);
  const Script::Level level(script_);
  script_.charge(code.size());
  read_shell_text(script_.keep(std::move(code)), script_, dialect_);
  word.add_opaque_gap();
  if (quoting == Quoting::none) word.count = Word::Count::any;
}

void WordReader::read_dollar(Word& word, Quoting quoting) {
  const std::size_t start = cursor_.place();
  cursor_.next();
  const char letter = cursor_.peek();
  if (is_name_letter(letter) || is_one_of(letter, "({[@*#?$!-")) {
    read_expansion(word, quoting);
    return;
  }
  // Bash removes inner quotes first, so "${x:-"$"(code)}" is a substitution.
  if (enclosures_ > 0 && is_one_of(letter, "\"\\")) doubt_since(start);
  if (quoting != Quoting::double_quotes && cursor_.take("'")) {
    read_ansi_quotes(word);
  } else if (quoting == Quoting::none && letter == '"') {
    note_bash_only(start);
  } else {
    if (quoting == Quoting::none) word.active.push_back(word.text.size());
    word.text += '$';
  }
}

void WordReader::read_expansion(Word& word, Quoting quoting) {
  const std::size_t start = cursor_.place() - 1;
  if (read_double_brackets()) {
    word.text += gap;
    return;
  }
  if (cursor_.take("[")) {
    read_arithmetic(']');
    note_bash_only(start);
    word.text += gap;
    return;
  }
  if (cursor_.take("(")) {
    read_substitution_();
    word.add_opaque_gap();
  } else if (cursor_.take("{")) {
    read_braced(word, quoting);
  } else {
    add_parameter(word, read_parameter_name(false));
  }
  const bool is_digits = is_among(cursor_.since(start), "$? $$ $#");
  if (quoting == Quoting::none && !is_digits) word.count = Word::Count::any;
}

std::string WordReader::read_parameter_name(bool is_braced) {
  std::string name;
  if (is_one_of(cursor_.peek(), "@*#?$!-") || (!is_braced && is_digit(cursor_.peek()))) {
    name += cursor_.next();
    return name;
  }
  while (is_name_letter(cursor_.peek())) name += cursor_.next();
  return name;
}

void WordReader::add_parameter(Word& word, const std::string& name) {
  word.text += gap;
  if (name == "@") word.count = Word::Count::any;
  if (script_.value_holders.contains(name)) ++script_.values_seen;
  if (name_length(name) > 0) {
    word.variables.push_back(name);
  } else if (!is_among(name, "# ? $ !")) {
    word.is_opaque = true;
  }
}

void WordReader::read_braced(Word& word, Quoting quoting) {
  const std::size_t start = cursor_.place() - 2;
  const bool is_length = !cursor_.sees("#}") && cursor_.take("#");
  const bool is_indirect = !cursor_.sees("!}") && cursor_.take("!");
  const std::string name = cursor_.sees("$(") || cursor_.sees("${") ? "" : read_parameter_name(true);
  const bool is_list = cursor_.take("[@]");
  if (!is_list && !cursor_.take("[*]") && cursor_.take("[")) {
    read_arithmetic(']');
    if (cursor_.sees("=") || cursor_.sees(":=")) doubt_since(start);
  }
  const bool is_plain = cursor_.take("}");
  if (!is_plain) read_operation(name, start, quoting);
  if (name.empty()) doubt_since(start);
  if (is_indirect && !(is_list && is_plain)) doubt_since(start, indirect);
  if (is_length && is_plain) {
    word.text += gap;
    return;
  }
  add_parameter(word, name);
  word.is_opaque = word.is_opaque || !is_plain || is_indirect;
  // "${x:-$@}" is several words in spite of its quotes.
  if (cursor_.since(start).find('@') != std::string_view::npos) word.count = Word::Count::any;
}

void WordReader::read_operation(const std::string& name, std::size_t start, Quoting quoting) {
  const bool has_colon = cursor_.take(":");
  const char operation = cursor_.peek();
  if (has_colon && !is_one_of(operation, "-=+?")) {
    read_arithmetic('}');
    return;
  }
  const bool is_prompt = cursor_.sees("@P");
  read_enclosed('}', quoting == Quoting::none ? Quoting::none : Quoting::loose);
  if (is_prompt) doubt_since(start, indirect);
  if (!is_one_of(operation, "-=+?#%/^,@")) doubt_since(start);
  if (operation == '=')
    script_.assignments.push_back({name, Assignment::Kind::text, cursor_.since(start), false});
}

Word WordReader::read_enclosed(char closer, Quoting quoting) {
  const Script::Level level(script_);
  const std::size_t start = cursor_.place();
  const char opener = closer == ')' ? '(' : '[';
  Word word;
  ++enclosures_;
  for (std::size_t open = 0; open > 0 || cursor_.peek() != closer;) {
    const char letter = cursor_.peek();
    if (letter == '\0') throw Unbalanced("bracket");
    if (letter == closer) --open;
    if (letter == opener && closer != '}') ++open;
    if (closer != '}' && is_one_of(letter, "<>")) {
      word.text += cursor_.next();
      if (quoting == Quoting::none && cursor_.sees("(")) doubt_since(start);
    } else {
      read_piece(word, quoting);
    }
  }
  --enclosures_;
  word.source = cursor_.since(start);
  cursor_.next();
  return word;
}

void WordReader::read_arithmetic(char closer) {
  const Word sum = read_enclosed(closer, Quoting::loose);
  // The subscript of an associative array is a word, where this would run.
  if (sum.text.find("<(") != std::string::npos || sum.text.find(">(") != std::string::npos) {
    script_.doubt(sum, unparsed_syntax);
  }
  note_arithmetic(sum, script_);
}

bool WordReader::read_double_brackets() {
  const std::size_t start = cursor_.place();
  if (subshell_places_.contains(start) || !cursor_.take("((")) return false;
  const std::size_t commands = script_.commands.size();
  const Word sum = read_enclosed(')', Quoting::loose);
  if (cursor_.take(")")) {
    note_arithmetic(sum, script_);
    return true;
  }
  // Bash too finds out by trying, with rules for comments and patterns that differ between releases.
  doubt_since(start);
  subshell_places_.insert(start);
  script_.charge(cursor_.place() - start);
  for (std::size_t i = commands; i < script_.commands.size(); ++i) script_.commands[i].words.clear();
  cursor_.move_to(start);
  return false;
}

void WordReader::read_array(Word& word) {
  const Script::Level level(script_);
  const std::size_t start = cursor_.place();
  cursor_.next();
  bool is_understood = true;
  while (!cursor_.take(")")) {
    if (cursor_.peek() == '\0') throw Unbalanced("bracket");
    if (cursor_.peek() == '#') {
      cursor_.take_raw_until('\n');
    } else if (cursor_.at_word()) {
      is_understood = is_understood && cursor_.peek() != '[';
      std::vector<Word> elements;
      expand_word(read_word(Place::pattern), script_, elements);
    } else {
      is_understood = is_one_of(cursor_.next(), " \t\n") && is_understood;
    }
  }
  if (!is_understood) doubt_since(start);
  word.add_opaque_gap();
  word.is_array = true;
}

void WordReader::note_bash_only(std::size_t start) {
  if (dialect_ == Dialect::posix) doubt_since(start, "it gives sh syntax that only bash has");
}

void WordReader::doubt_since(std::size_t start, std::string_view reason) {
  script_.doubt(cursor_.since(start), reason);
}

}  // namespace sbx
