#include "policy/protection/protector.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "policy/catalogue/catalogue.hpp"
#include "policy/git/git_directory.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx {
namespace {

constexpr auto git_entries = std::to_array<std::pair<std::string_view, ProtectedPath::Kind>>({
    {"config", ProtectedPath::Kind::git_config},
    {"config.worktree", ProtectedPath::Kind::git_config},
    {"hooks", ProtectedPath::Kind::git_hook},
    {"gitdir", ProtectedPath::Kind::git_back},
    {"remotes", ProtectedPath::Kind::git_remote},
    {"branches", ProtectedPath::Kind::git_remote},
});

std::size_t depth_of(std::string_view path) { return components_of(path).size(); }

const std::string* tree_holding(const std::vector<std::string>& trees, const std::string& path) {
  const auto tree = std::ranges::find_if(trees, [&](const std::string& one) { return is_within(path, one); });
  return tree == trees.end() ? nullptr : &*tree;
}

bool is_built_in_code_rule(const FileRule& rule) {
  return rule.rank == Rank::code && rule.layer == Layer::profile;
}

/// Whether the path would be writable without the built-in rules on code that runs later.
bool only_code_rules_refuse(const FileRules::Place& place, const std::string& path) {
  std::vector<FileRule> others;
  for (const FileRule* rule : place.contenders(Access::remove)) {
    if (!is_built_in_code_rule(*rule)) others.push_back(*rule);
  }
  return FileRules(std::move(others)).decide(path, Access::remove).allowed;
}

/// How deep the deepest rule lies that opens the path by its very name. Protection yields to that.
std::size_t opened_depth(const FileRules::Place& place) {
  std::size_t depth = 0;
  for (const FileRule* rule : place.contenders(Access::write)) {
    if (rule->effect == Effect::allow && !has_wildcard(rule->pattern))
      depth = std::max(depth, depth_of(rule->pattern));
  }
  return depth;
}

}  // namespace

FileRule ProtectedPath::rule() const {
  return {escape_wildcards(root), Effect::deny, Access::write, Rank::code, Layer::profile, origin};
}

bool is_shared_folder(const std::string& path, const std::string& home) {
  const std::string spelt = is_within(path, home) ? "~" + path.substr(home.size()) : path;
  return is_within(home, path) ||
         std::ranges::any_of(catalogue().shared_folders, [&](const std::string& folder) {
           return wildcard_matches(folder, spelt) &&
                  std::ranges::count(folder, '/') == std::ranges::count(spelt, '/');
         });
}

bool has_random_name(const std::string& path) {
  const std::string name(base_name(path));
  if (wildcard_matches("sed??????", name) || wildcard_matches("tmp.??????*", name)) return true;
  // A word has few changes between digits, small letters and capitals, and a version few digits in a row.
  const auto sort_of = [](unsigned char letter) {
    if (std::isdigit(letter) != 0) return '0';
    if (std::isalpha(letter) == 0) return ' ';
    return std::isupper(letter) != 0 ? 'A' : 'a';
  };
  std::string sorts;
  std::ranges::transform(name, std::back_inserter(sorts), sort_of);
  const bool is_marked = lower_case(name).find("tmp") != std::string::npos || name.starts_with('.');
  return std::ranges::any_of(split(sorts, ' '), [&](std::string word) {
    if (is_marked && word.find("00000") != std::string::npos) return true;
    const bool has_digit = contains(word, '0');
    word.erase(std::unique(word.begin(), word.end()), word.end());
    return has_digit && word.size() >= (is_marked ? 4U : 6U);
  });
}

Violation protection_violation(const std::string& path, Access access, const ProtectedPath& found) {
  const FileRule rule = found.rule();
  return file_violation(path, {access, false, &rule});
}

ProtectedNames::ProtectedNames(Protection settings)
    : protection(std::move(settings)),
      project(protection.project_names),
      dependencies(protection.dependency_folders),
      work_trees(protection.work_trees) {
  for (const auto& [cache, patterns] : protection.cache_entries) {
    std::vector<FileRule> entries;
    for (const std::string& pattern : patterns)
      entries.push_back({child_path(cache, pattern), Effect::allow});
    cache_entries.emplace(cache, FileRules(std::move(entries)));
  }
}

bool Protector::is_scratch(const std::string& path) const {
  const Protection& places = protection();
  return !is_within(path, places.workspace) && (tree_holding(places.own_places, path) != nullptr ||
                                                tree_holding(places.shared_temp, path) != nullptr);
}

bool Protector::is_free(const std::string& folder) const {
  const Protection& places = protection();
  if (!is_scratch(folder) || is_within(places.workspace, folder) || provenance_.is_linked_to(folder))
    return false;
  if (tree_holding(places.own_places, folder) != nullptr) return true;
  // The user may have a project of their own there.
  const std::string& temp = *tree_holding(places.shared_temp, folder);
  for (std::string step = folder; step != temp; step = parent_path(step)) {
    if (disk_.exists(step) && !provenance_.is_made(step)) return false;
  }
  return folder != temp;
}

bool Protector::is_sandbox_own(const std::string& folder) const {
  return protection().workspace.empty() ||
         (tree_holding(protection().own_places, folder) != nullptr && is_free(folder));
}

bool Protector::is_in_dependencies(const Components& path, std::size_t before) const {
  const std::string whole = path_of(path, path.size());
  const std::size_t from = is_within(whole, protection().workspace) ? depth_of(protection().workspace) : 0;
  const auto folder = names_.dependencies.find(path, from);
  const FileRule* opening = rules_.decide(whole, Access::write).rule;
  const bool is_in_cache = opening != nullptr && opening->origin == caches_origin;
  return ((folder && folder->end <= before) || is_in_cache) && !provenance_.is_linked_to(whole);
}

bool Protector::is_dependency(const std::string& path) const {
  const Components components = components_of(path);
  return is_in_dependencies(components, components.size());
}

bool Protector::is_disposable(const ProtectedPath& found) const {
  return found.kind != ProtectedPath::Kind::cache_entry && !is_within(protection().workspace, found.holder) &&
         provenance_.is_made(found.holder);
}

std::optional<ProtectedPath> Protector::in_git_directory(const Components& path) const {
  for (std::size_t at = 0; at < path.size(); ++at) {
    const std::string name = lower_case(path[at]);
    const bool is_last = at + 1 == path.size();
    const auto found = [&](ProtectedPath::Kind kind) {
      return ProtectedPath{kind, path_of(path, at + 1), path_of(path, at), git_origin};
    };
    // Either makes a repository of the folder in which it stands.
    if (is_last && (name == ".git" || name == "commondir") && !disk_.is_directory(path_of(path, at + 1)))
      return found(name == ".git" ? ProtectedPath::Kind::git_pointer : ProtectedPath::Kind::git_common);
    const auto* entry = std::ranges::find_if(git_entries, [&](const auto& row) { return row.first == name; });
    if (entry == git_entries.end()) continue;
    if (!is_git_directory(disk_, path_of(path, at)) && !disk_.is_closed(path_of(path, at))) continue;
    const bool is_sample = name == "hooks" && at + 2 == path.size() && path.back().ends_with(".sample");
    if (!is_sample) return found(entry->second);
  }
  return std::nullopt;
}

std::optional<ProtectedPath> Protector::by_name(const Components& path, std::size_t opened) const {
  // A work tree inside a protected folder is a project like any other.
  while (const auto trees = names_.work_trees.find(path, opened)) opened = trees->end;
  const auto name = names_.project.find(path, opened);
  if (!name || is_in_dependencies(path, name->begin)) return std::nullopt;
  return ProtectedPath{ProtectedPath::Kind::project_file, path_of(path, name->end),
                       path_of(path, name->begin), code_origin};
}

const FileRules* Protector::entries_around(const std::string& path) const {
  const FileRule* opening = rules_.decide(path, Access::write).rule;
  if (opening == nullptr || opening->origin != caches_origin) return nullptr;
  const auto entries = names_.cache_entries.find(opening->pattern);
  return entries == names_.cache_entries.end() ? nullptr : &entries->second;
}

bool Protector::is_cache_entry(const std::string& path) const {
  const FileRules* entries = entries_around(path);
  return entries != nullptr && entries->decide(path, Access::read).allowed &&
         !entries->decide(parent_path(path), Access::read).allowed;
}

bool Protector::is_worth_remembering(const std::string& path, bool is_directory) const {
  return !protection().workspace.empty() && (is_directory || is_cache_entry(path));
}

std::optional<ProtectedPath> Protector::in_cache(const std::string& path) const {
  const FileRules* entries = entries_around(path);
  if (entries == nullptr) return std::nullopt;
  const Components components = components_of(path);
  FileRules::Place place = entries->at("/");
  for (std::size_t at = 0; at < components.size(); ++at) {
    place.enter(components[at]);
    if (!place.decide(Access::read).allowed) continue;
    const std::string entry = path_of(components, at + 1);
    if (!disk_.exists(entry) || provenance_.is_made(entry)) break;
    return ProtectedPath{ProtectedPath::Kind::cache_entry, entry, entry, "an entry that was in the cache"};
  }
  return std::nullopt;
}

const NamedPaths& Protector::named_by_user() const {
  if (!named_by_user_) named_by_user_ = NamedPaths::of(disk_, protection().git_configs, protection().home);
  return *named_by_user_;
}

std::vector<std::string> Protector::named_from(const std::string& tree, const std::string& directory) const {
  NamedPaths named = named_by_user();
  named.add_repository(disk_, directory, protection().home);
  return named.seen_from(disk_, tree);
}

std::vector<std::string> Protector::named_at(const std::string& folder) const {
  if (folder == "/") return NamedPaths{named_by_user().paths}.seen_from(disk_, folder);
  // It may hold a repository that names anything.
  if (disk_.is_closed(folder)) return {folder};
  if (const auto directory = git_directory_of(disk_, folder)) return named_from(folder, *directory);
  return is_git_directory(disk_, folder) ? named_from(folder, folder) : std::vector<std::string>();
}

template <typename Test>
std::optional<ProtectedPath> Protector::named_above(const std::string& path, Test test) {
  for (std::string folder = path; folder != "/";) {
    folder = parent_path(folder);
    auto known = named_.find(folder);
    if (known == named_.end()) known = named_.emplace(folder, named_at(folder)).first;
    if (const auto root = std::ranges::find_if(known->second, test); root != known->second.end())
      return ProtectedPath{ProtectedPath::Kind::project_file, *root, folder, "named in git's configuration"};
  }
  return std::nullopt;
}

std::optional<ProtectedPath> Protector::find(const std::string& path) {
  if (protection().workspace.empty()) return std::nullopt;
  const FileRules::Place place = rules_.at(path);
  const Decision decision = place.decide(Access::write);
  const FileRule* rule = decision.rule;
  const bool by_rule = !decision.allowed;
  if (by_rule && (rule == nullptr || !is_built_in_code_rule(*rule) ||
                  !is_within(path, protection().workspace) || !only_code_rules_refuse(place, path)))
    return std::nullopt;
  const Components components = components_of(path);
  const std::size_t opened = by_rule ? 0 : opened_depth(place);
  const auto holds = [&](const std::optional<ProtectedPath>& found) {
    return found && depth_of(found->root) > opened && (by_rule || !is_free(found->holder));
  };
  if (auto found = by_rule ? std::nullopt : in_cache(path)) return found;
  if (auto found = in_git_directory(components); holds(found)) return found;
  if (by_rule) {
    const std::string root = has_wildcard(rule->pattern) ? path : unescape_wildcards(rule->pattern);
    return ProtectedPath{ProtectedPath::Kind::project_file, root, "/", rule->origin};
  }
  if (auto found = by_name(components, opened); holds(found)) return found;
  auto found = named_above(path, [&](const std::string& root) {
    return is_within(path, root) && (depth_of(root) > opened || root == protection().workspace);
  });
  return found && !is_free(found->holder) ? found : std::nullopt;
}

bool Protector::is_on_the_way(const std::string& path) {
  if (protection().workspace.empty() || is_free(parent_path(path))) return false;
  const Components components = components_of(path);
  if (names_.project.leads_on(components) && !is_in_dependencies(components, components.size())) return true;
  if (contains(std::array{"rebase-merge", "sequencer", "worktrees", "modules"},
               lower_case(base_name(path))) &&
      is_git_directory(disk_, parent_path(path)))
    return true;
  if (const FileRules* entries = entries_around(path)) {
    const FileRules::Place place = entries->at(path);
    if (!place.decide(Access::read).allowed && place.may_hold(Effect::allow, Access::read)) return true;
  }
  return named_above(path, [&](const std::string& root) { return is_within(root, path); }).has_value();
}

}  // namespace sbx
