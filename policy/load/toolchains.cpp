#include "policy/load/toolchains.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

/// Anyone can write in these. On macOS the first two are links to the others.
constexpr std::array shared_folders{"/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp"};
constexpr std::size_t max_links_in_a_folder = 4000;

class Search {
 public:
  Search(const Disk& disk, const FileRules& rules, const std::string& home)
      : disk_(disk), rules_(rules), home_(home) {}

  void add_folder(const std::string& entry) {
    const auto folder = trusted_target(entry);
    if (!folder || is_shared(*folder) || !disk_.is_directory(*folder) || !seen_.insert(*folder).second)
      return;
    add(installation_of(*folder));
    // The distribution's own links stay within the system.
    if (is_within(*folder, "/usr") && !is_within(*folder, "/usr/local")) return;
    for (const std::string& name : disk_.links(*folder, max_links_in_a_folder)) {
      if (const auto program = trusted_target(child_path(*folder, name))) add_program(*program);
    }
  }

  [[nodiscard]] std::vector<std::string> found() const { return {found_.begin(), found_.end()}; }

 private:
  [[nodiscard]] std::optional<std::string> trusted_target(const std::string& path) const {
    LinkChain chain = follow_links(disk_, path);
    chain.links.push_back(chain.target);
    const bool planted = std::ranges::any_of(chain.links, [&](const std::string& step) {
      return rules_.decide(step, Access::write).allowed ||
             std::ranges::any_of(shared_folders, [&](const char* shared) { return is_within(step, shared); });
    });
    return planted ? std::nullopt : std::optional(chain.target);
  }

  /// A folder that holds much else of the user's.
  [[nodiscard]] bool is_shared(const std::string& folder) const {
    return is_within(home_, folder) || is_within(home_ + "/.local/share", folder) ||
           folder == home_ + "/.config";
  }

  /// A `bin` folder's parent, if that looks like an installation.
  [[nodiscard]] std::string installation_of(const std::string& folder) const {
    constexpr std::array launchers{"bin", "sbin", "shims"};
    constexpr std::array parts{"lib", "lib64", "libexec", "installs", "versions", "pkg"};
    const std::string parent = parent_path(folder);
    const bool whole = contains(launchers, base_name(folder)) && !is_shared(parent) &&
                       std::ranges::any_of(parts, [&](const char* part) {
                         return disk_.is_directory(child_path(parent, part));
                       });
    return whole ? parent : folder;
  }

  void add_program(const std::string& program) {
    constexpr std::string_view packages = "/node_modules/";
    if (!disk_.exists(program) || disk_.is_directory(program)) return;
    if (const std::size_t at = program.find(packages); at != std::string::npos)
      return add(program.substr(0, at + packages.size() - 1));
    const std::string folder = parent_path(program);
    // A script at the top of a project does not open the project.
    const bool installed = base_name(folder) == "bin" || disk_.is_directory(child_path(folder, "lib"));
    add(installed && !is_shared(folder) && parent_path(folder) != home_ ? installation_of(folder) : program);
  }

  void add(const std::string& path) {
    if (!rules_.decide(path, Access::read).allowed) found_.insert(path);
  }

  const Disk& disk_;
  const FileRules& rules_;
  const std::string& home_;
  std::set<std::string> seen_;
  std::set<std::string> found_;
};

}  // namespace

std::vector<std::string> find_toolchains(const Disk& disk, const std::string& search_path,
                                         const FileRules& rules, const std::string& home) {
  Search search(disk, rules, home);
  for (const std::string& entry : split(search_path, ':')) {
    if (entry.starts_with('/')) search.add_folder(entry);
  }
  return search.found();
}

}  // namespace sbx
