#include "policy/shell/shell_reader.hpp"

#include <array>
#include <utility>

#include "policy/shell/expansion.hpp"
#include "policy/shell/here_document.hpp"
#include "policy/shell/simple_command_reader.hpp"
#include "policy/shell/variables.hpp"
#include "policy/shell/word_reader.hpp"

namespace sbx {
namespace {

/// How a command is joined to the one before it.
enum class Link : std::uint8_t { line, semicolon, condition, pipe };

class ShellReader {
 public:
  ShellReader(std::string_view text, Script& script, Dialect dialect)
      : cursor_(text),
        script_(script),
        dialect_(dialect),
        words_(cursor_, script, dialect, [this] { read_substitution(); }) {}

  /// Reads commands up to and with the closer, or to the end if there is none. Says false after a `;;`.
  bool read_list(std::string_view closer) {
    Link link = Link::line;
    while (true) {
      if (skip_lines() && link == Link::semicolon) link = Link::line;
      if (cursor_.peek() == '\0') break;
      if (closer == ")" ? cursor_.take(")") : !closer.empty() && cursor_.take_word(closer)) return true;
      if (closer == "esac" && (cursor_.take(";;&") || cursor_.take(";;") || cursor_.take(";&"))) return false;
      if (cursor_.take("&&") || cursor_.take("||")) {
        link = Link::condition;
      } else if (cursor_.take("|&") || cursor_.take("|")) {
        link = Link::pipe;
      } else if (cursor_.sees("&>") || !(cursor_.take(";") || cursor_.take("&"))) {
        read_command(std::exchange(link, Link::semicolon), closer.empty());
      }
    }
    if (!closer.empty()) throw Unbalanced(closer.size() == 1 ? "bracket" : "`if`, loop or `case`");
    return true;
  }

  Word read_document() { return words_.read_document(); }

 private:
  struct Keyword {
    std::string_view word;
    void (ShellReader::*read)();
    bool is_bash_only = false;
  };

  /// Says whether a line ended.
  bool skip_lines() {
    bool has_ended = false;
    for (cursor_.skip_blanks(); cursor_.peek() == '#' || cursor_.peek() == '\n'; cursor_.skip_blanks()) {
      cursor_.take_raw_until('\n');
      cursor_.next_raw();
      read_documents();
      functions_of_line_.clear();
      has_ended = true;
    }
    return has_ended;
  }

  void read_documents() {
    for (const HereDocument& document : std::exchange(documents_, {})) {
      Word body = document.read(cursor_, script_, dialect_, substitutions_ > 0);
      if (document.reader != nullptr) document.reader->input = std::move(body);
    }
  }

  void read_nested(std::string_view closer) {
    const Script::Level level(script_);
    read_list(closer);
  }

  void read_substitution() {
    const std::size_t start = cursor_.place();
    auto outer = std::exchange(documents_, {});
    ++substitutions_;
    read_nested(")");
    --substitutions_;
    if (!documents_.empty()) script_.doubt(cursor_.since(start), unparsed_syntax);
    documents_ = std::move(outer);
  }

  void read_command(Link link, bool is_outermost) {
    const std::size_t start = cursor_.place();
    bool has_prefix = false;
    while (take_prefix(link)) has_prefix = true;
    if (has_prefix && (cursor_.peek() == '\n' || cursor_.peek() == '#')) return;
    if (read_compound()) return;
    if (cursor_.peek() == ')') {
      if (has_prefix) return;
      throw Unbalanced("bracket");
    }
    SimpleCommand& command = read_simple_command(cursor_, words_, script_, documents_);
    if (link == Link::pipe && !command.input) {
      command.input.emplace().add_opaque_gap();
      command.input->has_value = script_.values_seen > 0;
    }
    if (command.words.size() == 1 && take_empty_brackets()) {
      const Word name = std::exchange(command.words, {}).front();
      if (read_function(name) && is_outermost && !has_prefix) note_defined(name.text, link);
    } else if (cursor_.peek() == '(') {
      script_.doubt(cursor_.since(start), unparsed_syntax);
    } else if (!command.words.empty()) {
      const std::string& name = command.words.front().text;
      command.calls_function = functions_.contains(name) || functions_of_line_.contains(name);
    }
  }

  /// Takes a keyword that only leads to the next command.
  bool take_prefix(Link link) {
    static constexpr std::array<std::string_view, 4> prefixes{"then", "else", "elif", "!"};
    const auto takes = [this](std::string_view word) { return cursor_.take_word(word); };
    const bool took = std::ranges::any_of(prefixes, takes) || (link != Link::pipe && take_time());
    cursor_.skip_blanks();
    return took;
  }

  /// Before a plain command `time` is left to be read as the wrapper, which rules can name.
  bool take_time() {
    const std::size_t start = cursor_.place();
    if (!cursor_.take_word("time")) return false;
    for (const std::string_view option : {"-p", "--"}) {
      cursor_.skip_blanks();
      cursor_.take_word(option);
    }
    cursor_.skip_blanks();
    Cursor ahead = cursor_;
    std::string next;
    while (ahead.at_word()) next += ahead.next();
    if (next.empty() || is_among(next, "{ ! if for while until case select time coproc function") ||
        next.find_first_of("=[") != std::string::npos) {
      words_.note_bash_only(start);
      return true;
    }
    cursor_.move_to(start);
    return false;
  }

  bool read_compound() {
    static constexpr std::array keywords{
        Keyword{"{", &ShellReader::read_group},
        Keyword{"if", &ShellReader::read_if},
        Keyword{"while", &ShellReader::read_while},
        Keyword{"until", &ShellReader::read_while},
        Keyword{"do", &ShellReader::read_do},
        Keyword{"for", &ShellReader::read_for},
        Keyword{"case", &ShellReader::read_case},
        Keyword{"select", &ShellReader::read_for, true},
        Keyword{"[[", &ShellReader::read_condition, true},
        Keyword{"function", &ShellReader::read_named_function, true},
        Keyword{"coproc", &ShellReader::read_coprocess, true},
        Keyword{"}", &ShellReader::refuse_closer},
    };
    const std::size_t start = cursor_.place();
    for (const Keyword& keyword : keywords) {
      if (!cursor_.take_word(keyword.word)) continue;
      if (keyword.is_bash_only) words_.note_bash_only(start);
      (this->*keyword.read)();
      return true;
    }
    if (words_.read_double_brackets()) {
      words_.note_bash_only(start);
      return true;
    }
    if (!cursor_.take("(")) return false;
    read_nested(")");
    return true;
  }

  void read_group() { read_nested("}"); }
  void read_if() { read_nested("fi"); }
  void read_do() { read_nested("done"); }
  void read_while() {
    read_nested("do");
    read_do();
  }
  void refuse_closer() { throw Unbalanced("bracket"); }

  void read_coprocess() {
    script_.doubt(cursor_.rest(), unparsed_syntax);
    cursor_.skip_blanks();
    Cursor ahead = cursor_;
    while (is_name_letter(ahead.peek())) ahead.next();
    const Cursor after_name = ahead;
    ahead.skip_blanks();
    for (const std::string_view opener : {"{", "if", "for", "while", "until", "case"}) {
      if (Cursor(ahead).take_word(opener)) cursor_ = after_name;
    }
  }

  void read_for() {
    cursor_.skip_blanks();
    if (words_.read_double_brackets()) return;
    Word name = words_.read_word();
    skip_lines();
    std::vector<Word> values;
    if (cursor_.take_word("in")) {
      for (cursor_.skip_blanks(); cursor_.at_word() && cursor_.peek() != '#'; cursor_.skip_blanks()) {
        expand_word(words_.read_word(), script_, values);
      }
    }
    const auto is_number = [](const Word& word) {
      return kind_of_value(word, 0) == Assignment::Kind::number;
    };
    const bool counts = !values.empty() && std::ranges::all_of(values, is_number);
    if (!note_name(name, script_)) return;
    name.has_value = std::ranges::any_of(values, &Word::has_value);
    note_assignment(name.text, counts ? Assignment::Kind::number : Assignment::Kind::text, name, script_);
  }

  void read_case() {
    const Script::Level level(script_);
    const std::size_t start = cursor_.place();
    cursor_.skip_blanks();
    words_.read_word();
    skip_lines();
    if (!cursor_.take_word("in")) script_.doubt(cursor_.since(start), unparsed_syntax);
    for (skip_lines(); !cursor_.take_word("esac"); skip_lines()) {
      cursor_.take("(");
      do {
        cursor_.skip_blanks();
        words_.read_word(WordReader::Place::pattern);
        cursor_.skip_blanks();
      } while (cursor_.take("|"));
      if (!cursor_.take(")")) throw Unbalanced("`case`");
      if (read_list("esac")) return;
    }
  }

  void read_condition() {
    std::vector<Word> operands;
    std::size_t open = 0;
    for (cursor_.skip_blanks(); open > 0 || !cursor_.take_word("]]"); cursor_.skip_blanks()) {
      const char letter = cursor_.peek();
      if (letter == '\0') throw Unbalanced("`[[`");
      // It begins a comment, except in a regular expression.
      if (letter == '#') script_.doubt(cursor_.rest(), unparsed_syntax);
      if (cursor_.at_word()) {
        operands.push_back(words_.read_word(WordReader::Place::pattern));
        continue;
      }
      cursor_.next();
      if (letter == '\n' && open > 0 && !documents_.empty()) script_.doubt(cursor_.rest(), unparsed_syntax);
      if (letter == '\n') read_documents();
      if (letter == '(') ++open;
      if (letter == ')' && open > 0) --open;
    }
    note_operands(operands);
  }

  void note_operands(const std::vector<Word>& operands) {
    for (std::size_t i = 0; i + 1 < operands.size(); ++i) {
      if (is_among(operands[i].text, "-v -R")) note_name(operands[i + 1], script_);
      if (i > 0 && is_among(operands[i].text, "-eq -ne -lt -le -gt -ge")) {
        note_arithmetic(operands[i - 1], script_);
        note_arithmetic(operands[i + 1], script_);
      }
    }
  }

  bool take_empty_brackets() {
    Cursor ahead = cursor_;
    ahead.skip_blanks();
    if (!ahead.take("(")) return false;
    ahead.skip_blanks();
    if (!ahead.take(")")) return false;
    cursor_ = ahead;
    return true;
  }

  void read_named_function() {
    const Script::Level level(script_);
    cursor_.skip_blanks();
    const Word name = words_.read_word();
    take_empty_brackets();
    read_function(name);
  }

  /// Says whether the definition stands alone, and so is made in this shell.
  bool read_function(const Word& name) {
    if (!name.is_known()) script_.doubt(name, unparsed_syntax);
    script_.functions.push_back({name.text, name.source});
    skip_lines();
    if (!read_compound()) return false;
    cursor_.skip_blanks();
    const bool stands_alone = cursor_.peek() == ';' || cursor_.peek() == '\n';
    return stands_alone && name_length(name.source) == name.source.size();
  }

  /// A call runs no program only if the definition is sure to have run. After an error such as `$((1/0))`
  /// bash drops the rest of the line, and goes on with the next.
  void note_defined(const std::string& name, Link link) {
    if (link == Link::line) functions_.insert(name);
    if (link == Link::semicolon) functions_of_line_.insert(name);
  }

  Cursor cursor_;
  Script& script_;
  Dialect dialect_;
  WordReader words_;
  std::vector<HereDocument> documents_;
  std::set<std::string> functions_;
  std::set<std::string> functions_of_line_;
  std::size_t substitutions_ = 0;
};

}  // namespace

void read_shell_text(std::string_view text, Script& script, Dialect dialect) {
  ShellReader(text, script, dialect).read_list("");
}

Word read_document_text(std::string_view text, Script& script, Dialect dialect) {
  const Script::Level level(script);
  script.charge(text.size());
  return ShellReader(text, script, dialect).read_document();
}

}  // namespace sbx
