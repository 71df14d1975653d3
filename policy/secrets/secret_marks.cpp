#include "policy/secrets/secret_marks.hpp"

#include <utility>

#include "policy/text.hpp"

namespace sbx {
namespace {

/// Follows quotes, comments and here-documents. Unlike a parser it takes any text, sentences included.
class QuoteReader {
 public:
  explicit QuoteReader(SecretMarks& marks) : marks_(marks) {}

  void read() {
    while (at_ < marks_.text.size()) step();
    marks_.quoting.back() = state_;
    // A quote that is never closed was likely an apostrophe.
    while (at_ > 0 && marks_.quoting[at_] != Quoting::none) --at_;
    doubt();
  }

 private:
  void advance(std::size_t count) {
    for (; count > 0 && at_ < marks_.text.size(); --count) marks_.quoting[at_++] = state_;
  }

  void enter(Quoting state, std::size_t count = 1) {
    advance(count);
    state_ = state;
  }

  void doubt() { marks_.sure_until = std::min(marks_.sure_until, at_); }

  void step() {
    const char letter = marks_.text[at_];
    if (ascii::is_name(letter) || letter == ' ') return advance(1);
    if (letter == '\\' && state_ != Quoting::single) return advance(2);
    if (state_ == Quoting::single || state_ == Quoting::dollar)
      return enter(letter == '\'' ? Quoting::none : state_);
    if (letter == '`' || (letter == '$' && has_unusual_expansion())) doubt();
    if (letter == '$' && marks_.at(at_ + 1) == '$') return advance(2);
    if (state_ == Quoting::none) return step_unquoted(letter);
    if (letter != '$' || marks_.at(at_ + 1) != '(') return enter(letter == '"' ? Quoting::none : state_);
    doubt();
    outer_.push_back(state_);
    enter(Quoting::none, 2);
  }

  bool has_unusual_expansion() const {
    if (marks_.at(at_ + 1) != '{') return marks_.at(at_ + 1) == '[';
    return marks_.at(marks_.skip(at_ + 2, ascii::is_identifier)) != '}';
  }

  void step_unquoted(char letter) {
    const char next = marks_.at(at_ + 1);
    if (letter == '\'') return enter(Quoting::single);
    if (letter == '"') return enter(Quoting::twofold);
    if (letter == '$' && next == '\'') return enter(Quoting::dollar, 2);
    if (letter == '<' && next == '<') return note_document();
    if (letter == '\n' && !delimiter_.empty()) return skip_document();
    if (letter == '#' && (at_ == 0 || ascii::ends_word(marks_.at(at_ - 1)))) return skip_comment();
    if (letter == '(' && next == '(') doubt();
    if (letter == '(') outer_.push_back(state_);
    advance(1);
    if (letter == ')' && !outer_.empty()) {
      state_ = outer_.back();
      outer_.pop_back();
    }
  }

  std::size_t line_size() const { return std::min(marks_.from(at_).find('\n'), marks_.text.size() - at_); }

  void skip_comment() {
    // After an escaped blank or a substitution, the sign is part of a word.
    if (marks_.at(at_ - 2) == '\\' || is_among(marks_.at(at_ - 1), ")\r")) doubt();
    advance(line_size());
  }

  void note_document() {
    if (marks_.at(at_ + 2) == '<') return advance(3);
    const std::size_t begin = marks_.skip(at_ + 2, [](char letter) { return is_among(letter, "- \t'\"\\"); });
    const std::size_t end = marks_.skip(begin, ascii::is_name);
    const std::size_t after = end + (ascii::is_quote(marks_.at(end)) ? 1 : 0);
    if (begin == end || !delimiter_.empty() || !ascii::ends_word(marks_.at(after))) doubt();
    delimiter_ = marks_.from(begin).substr(0, end - begin);
    advance(2);
  }

  void skip_document() {
    const std::string_view delimiter = std::exchange(delimiter_, {});
    enter(Quoting::document);
    while (at_ < marks_.text.size()) {
      const std::string_view line = marks_.text.substr(at_, line_size());
      advance(line.size());
      if (line.ends_with('\\')) doubt();
      if (trim(line) == delimiter) {
        if (line != delimiter) doubt();
        break;
      }
      advance(1);
    }
    state_ = Quoting::none;
  }

  SecretMarks& marks_;
  std::size_t at_ = 0;
  Quoting state_ = Quoting::none;
  std::vector<Quoting> outer_;
  std::string_view delimiter_;
};

}  // namespace

SecretMarks::SecretMarks(std::string_view whole)
    : text(whole),
      quoting(whole.size() + 1),
      sure_until(whole.size()),
      marks(whole.size()),
      lookahead((4 * whole.size()) + 1024) {
  QuoteReader(*this).read();
}

void SecretMarks::set(std::size_t begin, std::size_t end, Mark mark) {
  for (; begin < end; ++begin) {
    if (is_unread(begin)) marks[begin] = mark;
  }
}

void SecretMarks::obscure(std::string_view reason) {
  if (obscures.empty()) obscures = reason;
}

}  // namespace sbx
