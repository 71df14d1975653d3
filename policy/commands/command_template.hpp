#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace sbx {

/// For each placeholder its words: one, but for `files`.
using TemplateValues = std::map<std::string, std::vector<std::string>>;

/// A shell string with placeholders, as in `make {{target}}`.
class CommandTemplate {
 public:
  /// Throws a PolicyError, which names no place, if the text cannot be read, or if a placeholder stands where
  /// its value would not stay one word of text.
  explicit CommandTemplate(std::string text);

  [[nodiscard]] const std::string& text() const { return text_; }
  /// Each placeholder once, in the order of the text.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  /// Every name must have its words, which may be any bytes but NUL.
  [[nodiscard]] std::string fill(const TemplateValues& values) const;
  /// How many leading words one of its simple commands shares with this one; 0 if not even the program.
  [[nodiscard]] std::size_t likeness(const std::string& simple_command) const;

 private:
  std::string text_;
  std::vector<std::string> names_;
};

}  // namespace sbx
