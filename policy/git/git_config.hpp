#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Git's configuration format, read as git reads it (git-config(1), "Syntax").
namespace sbx {

constexpr std::size_t max_git_config_bytes = std::size_t{1} << 20U;

struct GitSetting {
  std::string section;  ///< In lower case, as is the key.
  std::optional<std::string> subsection;
  std::string key;
  std::optional<std::string> value;

  bool operator==(const GitSetting&) const = default;
};

/// Nothing if git would reject the text, or if it is odd enough that we might read it otherwise.
std::optional<std::vector<GitSetting>> parse_git_config(std::string_view text);

/// Why the change could make git run a program or work elsewhere; nothing if only harmless keys differ.
/// `is_own_work_tree` judges a new `core.worktree`.
std::optional<std::string> harm_in_git_change(
    std::string_view before, std::string_view after,
    const std::function<bool(const std::string&)>& is_own_work_tree);

}  // namespace sbx
