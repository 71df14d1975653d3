#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sbx::ctl {

struct ClaudeCommand {
  std::string text;  ///< For Claude Code's shell, which is bash or zsh.
  std::string note;  ///< For the model; mostly empty.
};

/// What Claude Code's shell runs in place of `text`. `runner` is `sbxctl run` with its options.
ClaudeCommand confine_command(const std::vector<std::string>& runner, std::string_view text);

/// `runner` with the text as its `-c`.
std::string confining_line(const std::vector<std::string>& runner, std::string_view text);

/// A command of the model's or the user's, as Claude Code hands it to its shell prefix.
struct PrefixedCommand {
  std::string text;
  std::string directory_file;  ///< Where Claude Code looks for the directory that it ended in.
};

/// Nothing if the script has another form. What else it holds only prepares Claude Code's own shell.
std::optional<PrefixedCommand> command_in_script(std::string_view script);

}  // namespace sbx::ctl
