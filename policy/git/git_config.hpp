#pragma once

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

  /// As in `remote.*.url`.
  [[nodiscard]] std::string name() const { return section + (subsection ? ".*." : ".") + key; }
  bool operator==(const GitSetting&) const = default;
};

/// Nothing if git would reject the text, or if it is odd enough that we might read it otherwise.
std::optional<std::vector<GitSetting>> parse_git_config(std::string_view text);
/// For finding what to protect: all that can be made out, also in an odd text.
std::vector<GitSetting> skim_git_config(std::string_view text);

}  // namespace sbx
