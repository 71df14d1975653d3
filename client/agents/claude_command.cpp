#include "client/agents/claude_command.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx::ctl {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

/// Not `shell_word`: Claude Code asks about every command that holds a `$'...'`.
std::string in_quotes(std::string_view text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? std::string(R"('"'"')") : std::string(1, letter);
  return word + "'";
}

/// The folder, if the text is only a `cd` to one that is spelt out.
std::optional<std::string> lone_cd(std::string_view text) {
  text = trim(text);
  if (!text.starts_with("cd ") || printable(text) != text) return std::nullopt;
  std::string_view folder = trim(text.substr(3));
  const bool is_quoted =
      folder.size() > 2 && (folder[0] == '"' || folder[0] == '\'') && folder.back() == folder[0];
  if (is_quoted) folder = folder.substr(1, folder.size() - 2);
  const bool is_literal =
      is_quoted ? folder.find_first_of("\"'$`\\") == nowhere : shell_word(folder) == folder;
  return is_literal && !folder.starts_with('-') ? std::optional(std::string(folder)) : std::nullopt;
}

bool may_change_directory(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace_if(
      spaced, [](char letter) { return contains(std::string_view("\t\n;&|"), letter); }, ' ');
  return std::ranges::any_of(split(spaced, ' '),
                             [](const std::string& word) { return word == "cd" || word == "pushd"; });
}

/// The value of one quoted shell word; nothing if the shell would expand or split it.
std::optional<std::string> unquoted(std::string_view word) {
  std::string text;
  while (!word.empty()) {
    const char first = word.front();
    const std::size_t end = first == '\'' || first == '"' ? word.find(first, 1) : 0;
    if (end == nowhere || (end == 0 && shell_word(word.substr(0, 1)).size() != 1)) return std::nullopt;
    const std::string_view part = end == 0 ? word.substr(0, 1) : word.substr(1, end - 1);
    if (first == '"' && part.find_first_of("$`\\") != nowhere) return std::nullopt;
    text += part;
    word.remove_prefix(end + 1);
  }
  return text;
}

}  // namespace

std::string confining_line(const std::vector<std::string>& runner, std::string_view text) {
  return shell_line(runner) + " -c " + in_quotes(text);
}

std::optional<PrefixedCommand> command_in_script(std::string_view script) {
  constexpr std::string_view start = " && eval ";
  constexpr std::string_view no_input = " < /dev/null";
  constexpr std::string_view ending = " && pwd -P >| ";
  const std::size_t end = script.rfind(ending);
  const auto file = end == nowhere ? std::nullopt : unquoted(script.substr(end + ending.size()));
  if (!file || !file->starts_with('/') || !base_name(*file).starts_with("claude-") ||
      !file->ends_with("-cwd"))
    return std::nullopt;
  script = script.substr(0, end);
  if (script.ends_with(no_input)) script.remove_suffix(no_input.size());
  for (std::size_t at = script.find(start); at != nowhere; at = script.find(start, at + 1)) {
    if (auto text = unquoted(script.substr(at + start.size())))
      return PrefixedCommand{std::move(*text), *file};
  }
  return std::nullopt;
}

ClaudeCommand confine_command(const std::vector<std::string>& runner, std::string_view text) {
  // Claude Code keeps the directory of its own shell, which no child can change. The builtin starts no
  // program.
  if (const auto folder = lone_cd(text)) return {"builtin cd " + shell_word(*folder), ""};
  // Claude Code holds the user's allow, ask and deny rules only against the new text, and sees no command
  // inside the quotes. So the text follows once more, where the rules find it and the shell never gets.
  // `builtin` passes over an alias or a function named `exit`.
  ClaudeCommand command{confining_line(runner, text) + "\nbuiltin exit\n" + std::string(text), ""};
  if (may_change_directory(text))
    command.note =
        "[sbx] The directory that this command changes to ends with it. To stay in one, send a command "
        "that is only `cd PATH`, with no variable or ~ in the path.";
  return command;
}

}  // namespace sbx::ctl
