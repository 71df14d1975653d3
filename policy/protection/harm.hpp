#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "policy/network/network_rules.hpp"
#include "policy/protection/protector.hpp"
#include "policy/violation/reason.hpp"

// The rules by which a change to a protected file is harmless, so that it needs no question.

namespace sbx {

/// No larger file is judged by its content.
constexpr std::size_t max_version_bytes = std::size_t{8} << 20U;

/// What stands at a path, as far as git would record it.
struct Version {
  enum class Type : std::uint8_t { absent, file, program, link, other };

  Type type = Type::absent;
  std::string content{};

  bool operator==(const Version&) const = default;
};

struct Harm {
  Cause cause{};
  std::optional<Destination> host{};  ///< If allowing this host would make the change harmless.
  bool installs_hooks = false;        ///< The change only points git at a hook manager's folder.
};

struct ProposedChange {
  const std::string& path;
  const ProtectedPath& found;
  const Version& before;
  const Version& after;
  std::string_view program;  ///< The writer's name, which a command can choose.
};

/// Nothing if the change is harmless.
std::optional<Harm> harm_in(const ProposedChange& change, const Protector& protector,
                            const NetworkRules& network);
/// Whether the catalogue has a rule for this file and writer.
bool has_harmless_rule(const std::string& path, std::string_view program);
/// Whether it has one for a file below this folder.
bool leads_to_harmless_file(const std::string& folder);
/// Why a repository may not appear at this work tree with that git directory; nothing if it may.
std::optional<Harm> harm_in_new_repository(const std::string& tree, const std::string& directory,
                                           const Protector& protector);

/// The files of a git directory that say how an unfinished rebase or cherry-pick goes on.
constexpr std::array git_sequence_files{"rebase-merge/git-rebase-todo", "rebase-merge/strategy",
                                        "sequencer/opts"};
/// One of those, without the lines that could run a program and are not in `earlier`.
std::string without_new_commands(std::string_view name, std::string_view text, std::string_view earlier);

}  // namespace sbx
