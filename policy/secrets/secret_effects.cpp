#include "policy/secrets/secret_effects.hpp"
#include "policy/lists.hpp"

#include <array>
#include <utility>

namespace sbx {
namespace {

using Word = std::string_view;

/// These read an argument, or their input, as a script.
constexpr auto shells =
    std::to_array<Word>({"eval", "sh",    "bash", "dash",    "zsh",   "ksh",    "ash",
                         "fish", "ssh",   "su",   "runuser", "watch", "xargs",  "parallel",
                         "trap", "alias", "tmux", "screen",  "flock", "system", "--split-string"});
/// After these the program is still to come.
constexpr auto wrappers = std::to_array<Word>(
    {"env",    "sudo", "doas", "exec", "command", "builtin", "time",  "nohup", "nice", "timeout", "setsid",
     "stdbuf", "if",   "then", "elif", "else",    "while",   "until", "do",    "!",    "{"});
constexpr auto options_with_values = std::to_array<Word>({"-u", "-g", "-o", "-C", "--user"});
/// These take no secrets: each argument is something that they act on.
constexpr auto file_programs =
    std::to_array<Word>({"rm", "rmdir", "mv", "cp", "ln", "dd", "tee", "chmod", "chown", "shred", "truncate",
                         "cd", "kill", "source", "."});

bool names_a_shell(const SecretMarks& marks) {
  Word previous;
  for (std::size_t at = 0; at < marks.text.size(); ++at) {
    const std::size_t end = marks.skip(at, ascii::is_name);
    if (end == at) continue;
    const Word word = marks.text.substr(at, end - at);
    const bool part_of_file = marks.at(at - 1) == '.' || is_among(marks.at(end), "./:");
    if (!marks.is_masked(at) && !part_of_file && contains(shells, word)) return true;
    if (word == "SHELL" || (previous == "env" && word.starts_with("-S"))) return true;
    previous = word;
    at = end;
  }
  return false;
}

bool could_act(const SecretMarks& marks, std::size_t at, bool nested) {
  const char letter = marks.text[at];
  if (is_among(letter, ";|&<>`\n\r")) return true;
  if (!is_among(letter, " \t$()'\"\\*?[{")) return false;
  if (at >= marks.sure_until) return true;
  return marks.marks[at] != Mark::assigned && (nested || marks.quoting_at(at) == Quoting::none);
}

/// Goes through the words of each command. If a shell is named, quotes may hold commands and do not count.
class WordJudge {
 public:
  WordJudge(SecretMarks& marks, bool nested) : marks_(marks), nested_(nested) {}

  void judge() {
    for (std::size_t at = 0; at < marks_.text.size();) {
      std::size_t end = at;
      while (end < marks_.text.size() && !separates(end)) ++end;
      if (end > at) judge_word(at, end);
      if (end < marks_.text.size()) read_separator(end);
      at = end + 1;
    }
    if (variable_program_ && variable_used_) marks_.obscure("a masked variable may be run as a program");
    if (variable_used_ && masks_an_option()) marks_.obscure("a masked variable may be used as an option");
  }

 private:
  bool masks_an_option() const {
    for (std::size_t at = marks_.text.find('-'); at != Word::npos; at = marks_.text.find('-', at + 1)) {
      if (marks_.is_masked(at) && !marks_.is_masked(at - 1)) return true;
    }
    return false;
  }

  bool separates(std::size_t at) const {
    if (marks_.is_masked(at)) return false;
    if (nested_ && marks_.quoting_at(at) == Quoting::dollar && marks_.from(at - 1).starts_with("\\n"))
      return true;
    return ascii::ends_word(marks_.text[at]) &&
           (nested_ || at >= marks_.sure_until || marks_.quoting_at(at) == Quoting::none);
  }

  void read_separator(std::size_t at) {
    const char letter = marks_.text[at];
    if (letter == '<' || letter == '>') {
      redirected_ = letter == '>' || marks_.at(at - 1) != '<';
      operand_next_ = true;
    } else if (!ascii::is_blank(letter) && !marks_.from(at - 1).starts_with("\\\n") && !operand_next_) {
      program_ = {};
      wrapped_ = host_next_ = false;
    }
  }

  void judge_word(std::size_t begin, std::size_t end) {
    const Word raw = marks_.text.substr(begin, end - begin);
    bool hidden = false;
    for (std::size_t at = begin; at < end && !hidden; ++at) hidden = marks_.is_masked(at);
    const bool expands = judge_variables(begin, end);
    if (!nested_ && marks_.quoting_at(begin) == Quoting::document) return;
    if (operand_next_) {
      if (redirected_ && (hidden || expands)) marks_.obscure("a masked word names a file of a redirection");
      operand_next_ = false;
    } else if (!program_.empty()) {
      if ((hidden || expands) && contains(file_programs, program_))
        marks_.obscure("a masked word names what the command acts on");
      if (contains(shells, raw) || raw == "-exec") read_program(raw == "-exec" ? "exec" : raw, false);
    } else if (!is_assignment(raw)) {
      if (hidden) marks_.obscure("a masked word stands where the program would");
      read_program(raw, hidden);
    }
  }

  /// To the shell itself, a quoted assignment is the name of a program.
  bool is_assignment(Word raw) const {
    if (wrapped_) raw.remove_prefix(std::min(raw.find_first_not_of("$'\""), raw.size()));
    const auto* const stop = std::ranges::find_if_not(raw, ascii::is_identifier);
    return stop != raw.begin() && stop != raw.end() && *stop == '=';
  }

  void read_program(Word raw, bool hidden) {
    variable_program_ = variable_program_ || (raw.find('$') != Word::npos && !raw.starts_with("$'"));
    raw.remove_prefix(std::min(raw.find_first_not_of("'\""), raw.size()));
    const Word name = raw.substr(raw.rfind('/') + 1);
    const bool option = raw.empty() || raw == "\\" || raw.starts_with('-') || ascii::is_digit(raw.front());
    const bool of_option =
        std::exchange(option_value_next_, contains(options_with_values, raw) || (host_next_ && raw == "-i"));
    program_ = {};
    if (hidden || option || of_option) return;
    if (contains(wrappers, name) || contains(shells, name)) {
      wrapped_ = true;
      host_next_ = name == "ssh";
    } else if (host_next_) {
      host_next_ = false;
    } else {
      program_ = name;
    }
  }

  /// Returns whether the word expands a masked variable.
  bool judge_variables(std::size_t begin, std::size_t end) {
    bool expands = false;
    for (std::size_t at = begin; at < end && !marks_.variables.empty(); ++at) {
      const std::size_t stop = marks_.skip(at, ascii::is_identifier);
      if (marks_.from(at).starts_with("${!")) variable_used_ = true;
      if (stop == at) continue;
      if (!marks_.is_masked(at) && marks_.variables.contains(marks_.text.substr(at, stop - at))) {
        expands = judge_mention(at, stop) || expands;
      }
      at = stop - 1;
    }
    return expands;
  }

  bool judge_mention(std::size_t begin, std::size_t end) {
    const bool expands = marks_.at(begin - 1) == '$' || marks_.from(begin - 2).starts_with("${");
    if (!expands && marks_.at(end) == '=') return false;
    variable_used_ = true;
    if (nested_) marks_.obscure("a masked variable may be given to a shell to run");
    if (expands && (marks_.quoting_at(begin) == Quoting::none || begin >= marks_.sure_until)) {
      marks_.obscure("a masked variable is expanded without quotes, so it may become several arguments");
    }
    return expands;
  }

  SecretMarks& marks_;
  bool nested_;
  Word program_;  ///< Empty while it is still to come.
  bool wrapped_ = false;
  bool host_next_ = false;
  bool option_value_next_ = false;
  bool operand_next_ = false;
  bool redirected_ = false;
  bool variable_program_ = false;
  bool variable_used_ = false;
};

}  // namespace

void judge_masked_effects(SecretMarks& marks) {
  const bool nested = names_a_shell(marks);
  for (std::size_t at = 0; at < marks.text.size(); ++at) {
    if (marks.is_masked(at) && could_act(marks, at, nested)) {
      return marks.obscure("a masked value holds characters that a shell could act on");
    }
  }
  WordJudge(marks, nested).judge();
}

}  // namespace sbx
