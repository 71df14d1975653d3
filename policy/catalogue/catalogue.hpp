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

/// Where an OAuth login in a JSON file is refreshed.
struct TokenEndpoint {
  std::string url;      ///< Its host and path.
  std::string section;  ///< A JSON pointer to the object that holds the tokens.
  /// The file's keys, by the reply's. That of `expires_in` takes milliseconds since 1970.
  std::map<std::string, std::string> keys;
};

/// A file that holds both settings and secrets. Commands read a copy with placeholders.
struct SettingsFile {
  std::string path;
  bool is_netrc = false;
  std::map<std::string, std::string> hosts;  ///< By section, between spaces, where the file names none.
  std::string companion;                     ///< The file beside it that has the addresses.
  std::vector<std::string> programs;         ///< Those that read it.
  std::string variable;                      ///< It leads them to another copy.
  /// The key under each host that is missing if the login is in a keyring, and the command that prints it.
  std::string keyring_key;
  std::vector<std::string> keyring;
  std::vector<TokenEndpoint> endpoints{};
};

/// A site's tokens.
struct Login {
  std::vector<std::string> hosts;
  std::vector<std::string> variables;
  std::vector<std::string> prefixes;
};

/// A POST that only reads.
struct Query {
  std::string path;
  std::string type;                  ///< How its Content-Type starts.
  std::string member;                ///< If given, the body is a JSON object with this string.
  std::vector<std::string> without;  ///< And it holds none of these words.
};

/// How a tool is told which certificate authorities to trust.
struct TrustSetting {
  std::string variable;
  std::vector<std::string> files;  ///< The user may also have set `key` there.
  std::string key;
  std::string also;   ///< A variable whose authorities the tool would trust if this one were not set.
  bool adds = false;  ///< The tool goes on trusting its usual authorities.
};

/// A public registry, with the hosts that it always needs. Policies and grants name it as `@NAME`.
struct HostGroup {
  std::string name;
  std::string title;
  std::vector<std::string> hosts;
  std::vector<std::string> marks;  ///< A project with one of these files uses it.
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
  std::vector<SettingsFile> settings;

  // Names in a project, at any depth.
  List project;
  List always_ask;
  List hook_folders;
  List work_trees;
  List dependency_folders;
  List build_files;
  List project_secrets;
  std::vector<HarmlessRule> harmless;

  List rewriters;
  List git_keys;
  Environment environment;
  List ignored;
  List ignored_unless_failed;
  std::vector<RegistrySource> registries;
  std::vector<std::pair<std::string, std::string>> ignored_for;  ///< A program, and a target.
  List shared_folders;
  List socket_variables;
  std::vector<HostGroup> groups;
  std::vector<Login> logins;
  std::vector<Query> queries;
  std::vector<TrustSetting> trust;
  List agent_clients;
  List searchers;

  /// Adds one tool's file. Throws a PolicyError that names the place of a mistake.
  void add(std::string_view text, const std::string& file);
};

/// Parsed at its first use.
const Catalogue& catalogue();

}  // namespace sbx
