#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/environment.hpp"
#include "policy/names.hpp"

// What sbx knows about particular tools. Each has one file in `tools/`, which docs/catalogue.md describes.

namespace sbx {

/// When a change to one of these protected files cannot make anything run. With no condition, always.
struct HarmlessRule {
  std::vector<std::string> files;
  std::string program;                           ///< If not empty, the rule is for this program's writes.
  std::optional<std::vector<std::string>> keys;  ///< The file is JSON, and only these keys may differ.
  std::vector<std::string> without;              ///< Neither version holds one of these.
  std::string lines;                             ///< Each line of both versions matches this expression.
};

enum class Sharing : std::uint8_t {
  shared,    ///< Commands may write it.
  add_only,  ///< They may add entries and update the index, but not change an entry of the user's.
  own,       ///< They use another, in the sandbox's own cache.
  linked,    ///< What the path matches appears in the sandbox's own cache, read-only.
};

template <>
struct Names<Sharing> {
  static constexpr std::array list{"shared", "add-only", "own", "linked"};
};

struct Cache {
  std::string path;
  Sharing sharing = Sharing::own;
  std::vector<std::string> entries;  ///< Patterns below `path`.
  std::string variable;              ///< It leads the tool to `place`.
  std::string place;                 ///< Below the sandbox's own cache; empty if it has none there.
};

/// Where a package manager tells its registries. Exactly one of the arguments, file and variable is set.
struct RegistrySource {
  std::vector<std::string> programs;  ///< The first of these that is installed.
  std::string arguments;
  std::string file;  ///< Below the home directory.
  std::string variable;
  std::string marker;  ///< Only lines that hold this count.
};

/// The entries of all tools together.
struct Catalogue {
  using List = std::vector<std::string>;

  // Paths, as a policy spells them.
  List runs;
  List secrets;
  List public_files;
  List start_up_files;
  List toolchains;
  std::vector<Cache> caches;

  // Names in a project, at any depth.
  List project;
  List always_ask;
  List hook_folders;
  List work_trees;
  List dependency_folders;
  List build_files;
  std::vector<HarmlessRule> harmless;

  List rewriters;
  List git_keys;
  Environment environment;
  List ignored;
  List ignored_unless_failed;
  std::vector<RegistrySource> registries;

  /// Adds one tool's file. Throws a PolicyError that names the place of a mistake.
  void add(std::string_view text, const std::string& file);
};

/// Parsed at its first use.
const Catalogue& catalogue();

}  // namespace sbx
