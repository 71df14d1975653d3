#pragma once

#include <algorithm>
#include <string_view>

namespace sbx {

/// A place in shell text without NUL. It passes over line continuations, which may split any token.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : text_(text) {}

  /// NUL at the end.
  char peek() {
    while (at_ + 1 < text_.size() && text_[at_] == '\\' && text_[at_ + 1] == '\n') at_ += 2;
    return at_ < text_.size() ? text_[at_] : '\0';
  }
  char next() {
    peek();
    return next_raw();
  }
  char next_raw() { return at_ < text_.size() ? text_[at_++] : '\0'; }

  bool take(std::string_view token) {
    if (peek() != token.front()) return false;
    const std::size_t start = at_;
    if (std::ranges::all_of(token, [this](char letter) { return next() == letter; })) return true;
    at_ = start;
    return false;
  }
  /// Takes the token only if it is a whole word.
  bool take_word(std::string_view token) {
    if (peek() != token.front()) return false;
    const std::size_t start = at_;
    if (take(token) && !at_word()) return true;
    at_ = start;
    return false;
  }
  /// Up to the letter or the end, continuations included.
  std::string_view take_raw_until(char letter) {
    const std::size_t start = at_;
    at_ = std::min(text_.find(letter, at_), text_.size());
    return since(start);
  }
  void skip_blanks() {
    while (peek() == ' ' || peek() == '\t') ++at_;
  }

  [[nodiscard]] bool sees(std::string_view token) const { return Cursor(*this).take(token); }
  bool at_word() {
    switch (peek()) {
      case '<': return sees("<(");
      case '>': return sees(">(");
      case '\0':
      case ' ':
      case '\t':
      case '\n':
      case ';':
      case '&':
      case '|':
      case '(':
      case ')': return false;
      default: return true;
    }
  }

  [[nodiscard]] std::size_t place() const { return at_; }
  void move_to(std::size_t place) { at_ = place; }
  [[nodiscard]] std::string_view since(std::size_t start) const { return text_.substr(start, at_ - start); }
  [[nodiscard]] std::string_view rest() const { return text_.substr(at_); }

 private:
  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace sbx
