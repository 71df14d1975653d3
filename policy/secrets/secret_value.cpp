#include "policy/secrets/secret_value.hpp"

#include <optional>

namespace sbx {
namespace {

constexpr std::string_view quoted_apostrophe = "'\\''";

class ValueReader {
 public:
  ValueReader(SecretMarks& marks, const SecretValue& value)
      : marks_(marks), value_(value), at_(value.begin) {}

  std::size_t read() {
    if (value_.fills_quotes && marks_.quoting_at(at_) != Quoting::none)
      read_quoted(end_of_outer_quotes(), true);
    while (marks_.is_unread(at_) && step()) {
    }
    return at_;
  }

 private:
  void take(std::size_t count, Mark mark) {
    marks_.set(at_, at_ + count, mark);
    at_ += count;
  }

  bool spend() {
    if (marks_.lookahead == 0) {
      marks_.obscure("its quotes and brackets are too tangled to mask secrets in it");
      return false;
    }
    --marks_.lookahead;
    return true;
  }

  bool is_apostrophe(std::size_t index) const {
    return marks_.quoting_at(index) == Quoting::single && marks_.from(index).starts_with(quoted_apostrophe);
  }

  bool closes_outer_quotes(std::size_t index) const {
    return ascii::is_quote(marks_.at(index)) && marks_.quoting_at(index) != Quoting::none &&
           marks_.quoting_at(index) != Quoting::document && marks_.quoting_at(index + 1) == Quoting::none &&
           !is_apostrophe(index);
  }

  std::size_t end_of_outer_quotes() {
    std::size_t end = at_;
    for (; end < marks_.text.size() && spend(); end += is_apostrophe(end) ? quoted_apostrophe.size() : 1) {
      if (closes_outer_quotes(end)) return end;
    }
    return at_;
  }

  bool step() {
    const char letter = marks_.at(at_);
    if (closes_outer_quotes(at_)) return leave_outer_quotes();
    if (quote_size(marks_, at_) > 0) return read_quotes();
    if (take_substitution() || take_reference(false)) return true;
    if (ascii::ends_word(letter) || is_among(letter, value_.stops)) return false;
    if (letter != '\\') {
      take(1, in_braces_ && letter == '}' ? Mark::kept : value_.mark);
      return true;
    }
    // Inside quotes, \n is likely a newline for printf or for a nested shell.
    const std::string_view breaks = marks_.quoting_at(at_) == Quoting::none ? "\n" : "\nnrt'";
    if (is_among(marks_.at(at_ + 1), breaks)) return false;
    take(2, value_.mark);
    return true;
  }

  bool leave_outer_quotes() {
    take(1, Mark::kept);
    return true;
  }

  bool read_quotes() {
    const std::string_view opening = marks_.text.substr(at_, quote_size(marks_, at_));
    const std::string_view quote = opening.starts_with('$') ? opening.substr(1) : opening;
    const bool outermost = marks_.quoting_at(at_) == Quoting::none && !opening.starts_with('\\');
    // After some text, a nested quote more likely closes what holds the name than opens something.
    if (!outermost && at_ != value_.begin && (at_ != value_.begin + 1 || marks_.at(at_ - 1) != '$'))
      return false;
    take(opening.size(), Mark::kept);
    const std::size_t end = outermost ? end_of_outer_quotes() : find_closing(quote);
    if (!marks_.from(end).starts_with(quote)) return true;
    read_quoted(end, !quote.ends_with('"'));
    if (at_ == end) take(quote.size(), Mark::kept);
    return outermost;
  }

  /// The present position if the quote is not closed on its line.
  std::size_t find_closing(std::string_view quote) {
    for (std::size_t end = at_; end < marks_.text.size() && spend(); ++end) {
      if (closes_outer_quotes(end) || marks_.at(end) == '\n') break;
      if (marks_.from(end).starts_with(quote)) return end;
      if (marks_.at(end) == '\\' && quote == "\"") ++end;
    }
    return at_;
  }

  void read_quoted(std::size_t end, bool literal) {
    literal = literal && marks_.quoting_at(at_) != Quoting::twofold;
    while (at_ < end && marks_.is_unread(at_)) {
      if (take_substitution() || take_reference(literal)) continue;
      const bool escaped = !literal && marks_.at(at_) == '\\' && at_ + 1 < end;
      take(escaped ? 2 : 1, in_braces_ && marks_.at(at_) == '}' ? Mark::kept : value_.mark);
    }
  }

  /// Its inside is left unread, so that the secrets there are found in their turn.
  bool take_substitution() {
    const bool backquoted = marks_.at(at_) == '`';
    if (!backquoted && (!is_among(marks_.at(at_), "$<>") || marks_.at(at_ + 1) != '(')) return false;
    const std::optional<std::size_t> end = end_of_substitution(backquoted);
    // A lone backquote closes the substitution, or the Markdown, around the secret.
    if (backquoted && !end) return false;
    const std::string_view inside = marks_.text.substr(at_ + 1, end.value_or(at_ + 1) - at_ - 1);
    const bool is_sum = marks_.at(at_) == '$' && inside.starts_with("((") && inside.ends_with("))") &&
                        inside.find_first_of("$`") == std::string_view::npos;
    if (!is_sum) marks_.obscure("the value of a secret holds a command");
    at_ = end.value_or(marks_.text.size());
    return true;
  }

  std::optional<std::size_t> end_of_substitution(bool backquoted) {
    std::size_t depth = 0;
    for (std::size_t index = at_ + 1; index < marks_.text.size() && spend(); ++index) {
      const char letter = marks_.text[index];
      if (letter == '(') ++depth;
      if (backquoted ? letter == '`' : letter == ')' && --depth == 0) return index + 1;
    }
    return std::nullopt;
  }

  bool take_reference(bool literal) {
    if (marks_.at(at_) != '$' || (literal && marks_.is_masked(at_ - 1))) return false;
    const bool braced = marks_.at(at_ + 1) == '{';
    const std::size_t name = at_ + (braced ? 2 : 1);
    std::size_t end = marks_.skip(name, ascii::is_identifier);
    if (!braced && ascii::is_digit(marks_.at(name))) end = name + 1;
    if (braced) {
      in_braces_ = marks_.at(end) != '}';
      end = in_braces_ ? marks_.skip(end, [](char letter) { return is_among(letter, "{:-=?+"); }) : end + 1;
    } else if (end == name || (literal && !is_whole_reference(name, end))) {
      return false;
    }
    take(end - at_, Mark::kept);
    return true;
  }

  /// In single quotes '$TOKEN' is meant for another program, and '$ecret' is a password.
  bool is_whole_reference(std::size_t name, std::size_t end) const {
    return quote_size(marks_, end) > 0 &&
           std::ranges::none_of(marks_.text.substr(name, end - name), ascii::is_lower);
  }

  SecretMarks& marks_;
  SecretValue value_;
  std::size_t at_;
  bool in_braces_ = false;
};

}  // namespace

std::size_t quote_size(const SecretMarks& marks, std::size_t index) {
  const std::string_view rest = marks.from(index);
  const Quoting quoting = marks.quoting_at(index);
  if (quoting == Quoting::single && rest.starts_with(quoted_apostrophe)) return quoted_apostrophe.size();
  if (quoting == Quoting::dollar && rest.starts_with("\\047")) return 4;
  if (rest.starts_with("\\\"") || (quoting == Quoting::none && rest.starts_with("$'"))) return 2;
  return ascii::is_quote(marks.at(index)) ? 1 : 0;
}

std::size_t mask_value(SecretMarks& marks, const SecretValue& value) {
  // Code and counters are no secrets: token=read_token(file), pass=0.
  const std::size_t name_end =
      marks.skip(value.begin, [](char letter) { return ascii::is_identifier(letter) || letter == '.'; });
  const std::size_t number_end = marks.skip(value.begin, ascii::is_digit);
  const bool is_call = name_end != value.begin && marks.at(name_end) == '(';
  const bool is_counter = number_end == value.begin + 1 &&
                          (number_end == marks.text.size() || ascii::ends_word(marks.at(number_end)));
  if (!value.fills_quotes && (is_call || is_counter)) return value.begin;
  return ValueReader(marks, value).read();
}

}  // namespace sbx
