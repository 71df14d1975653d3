#pragma once

#include <map>
#include <string>
#include <vector>

namespace sbx {

/// The origin of the rules that open the catalogue's caches.
constexpr const char* caches_origin = "caches";
/// And of those that protect code which runs later.
constexpr const char* code_origin = "code that runs later";
constexpr const char* git_origin = "git's hooks and configuration";

/// The part of a policy that protects files by what they are, wherever they appear. Paths are real.
struct Protection {
  std::string workspace;  ///< If this is empty, nothing is protected in that way.
  std::string home;
  std::string state;  ///< sbx's own folder, with what it remembers of commands' work.
  /// Places that only commands use, such as the session's temporary directory.
  std::vector<std::string> own_places{};
  std::vector<std::string> shared_temp{};
  /// For the rule that opens an add-only cache, by its pattern: the patterns of the entries below it.
  std::map<std::string, std::vector<std::string>> cache_entries{};
  /// The files of the user's own git configuration, which holds in every repository.
  std::vector<std::string> git_configs{};

  // From the catalogue, so that a warden need not parse that for an ordinary write.
  std::vector<std::string> project_names{};
  std::vector<std::string> dependency_folders{};
  std::vector<std::string> work_trees{};
};

/// What is known of where files came from.
class Provenance {
 public:
  Provenance() = default;
  Provenance(const Provenance&) = delete;
  Provenance& operator=(const Provenance&) = delete;
  virtual ~Provenance() = default;

  /// Whether a command made what is at this path. In doubt, the user did.
  [[nodiscard]] virtual bool is_made(const std::string& path) const = 0;
  /// Whether a link that a command made in a project leads to this path, or above it.
  [[nodiscard]] virtual bool is_linked_to(const std::string& path) const = 0;
};

/// Whether many programs keep their files directly in it, as in home and `~/.config`.
bool is_shared_folder(const std::string& path, const std::string& home);

/// Whether its last part looks made up for one use, so that a rule for it would never apply again.
bool has_random_name(const std::string& path);

}  // namespace sbx
