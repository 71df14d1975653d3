#include "platform/seatbelt/old_bash.hpp"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string_view>

#include "policy/shell/script.hpp"
#include "policy/shell/shell_reader.hpp"
#include "policy/shell/word.hpp"

namespace sbx::seatbelt {

namespace {

bool skip(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

void skip_any(std::string_view& text, std::string_view letters) {
  text.remove_prefix(std::min(text.find_first_not_of(letters), text.size()));
}

/// Nothing unless the word is just that, perhaps after an option such as `--body=`.
std::optional<std::string> as_quoted_text(std::string_view word) {
  const std::string_view option = word.substr(0, word.find('"'));
  if (!std::ranges::all_of(
          option, [](char letter) { return is_name_letter(letter) || letter == '-' || letter == '='; }))
    return std::nullopt;
  word.remove_prefix(option.size());
  if (!skip(word, "\"$(cat <<") && !skip(word, "\"$(cat<<")) return std::nullopt;
  skip_any(word, " ");
  const std::string quote = word.starts_with('"') ? "\"" : "'";
  if (!skip(word, quote)) return std::nullopt;
  const std::string delimiter(word.substr(0, name_length(word)));
  if (delimiter.empty() || !skip(word, delimiter + quote) || !word.starts_with('\n')) return std::nullopt;
  // A line that only starts with the delimiter may end the document too.
  const std::size_t end = word.find("\n" + delimiter);
  if (end == std::string_view::npos) return std::nullopt;
  std::string_view body = word.substr(0, end);
  word.remove_prefix(end + 1 + delimiter.size());
  if (!skip(word, "\n")) return std::nullopt;
  skip_any(word, " \t\n");
  if (word != ")\"") return std::nullopt;
  while (body.ends_with('\n')) body.remove_suffix(1);
  skip(body, "\n");
  std::string text = std::string(option) + "'";
  for (const char letter : body) text += letter == '\'' ? "'\\''" : std::string(1, letter);
  return text + "'";
}

}  // namespace

std::string without_quoted_documents(const std::string& command) {
  if (command.find("<<") == std::string::npos) return command;
  Script script;
  try {
    script.admit(command);
    read_shell_text(command, script, Dialect::bash);
  } catch (const Unreadable&) {
    return command;
  }
  if (!script.doubts.empty() || !script.functions.empty()) return command;
  std::map<std::size_t, std::string_view> words;
  for (const SimpleCommand& simple : script.commands) {
    for (const Word& word : simple.words) {
      // Others lie in text that was unquoted first, as that between backticks.
      if (&word != simple.words.data() && std::less_equal()(command.data(), word.source.data()) &&
          std::less()(word.source.data(), command.data() + command.size()))
        words.emplace(static_cast<std::size_t>(word.source.data() - command.data()), word.source);
    }
  }
  std::string result;
  std::size_t copied = 0;
  for (const auto& [start, source] : words) {
    const auto text = start < copied ? std::nullopt : as_quoted_text(source);
    if (!text) continue;
    result += command.substr(copied, start - copied) + *text;
    copied = start + source.size();
  }
  return result + command.substr(copied);
}

}  // namespace sbx::seatbelt
