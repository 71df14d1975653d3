#pragma once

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

}  // namespace sbx::ctl
