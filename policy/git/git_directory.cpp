#include "policy/git/git_directory.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "policy/git/git_config.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx {
namespace {

/// Git runs their values without being asked to run anything. An alias runs only when it is named.
constexpr std::array program_keys{"core.fsmonitor",
                                  "core.pager",
                                  "core.editor",
                                  "core.askpass",
                                  "core.sshcommand",
                                  "core.gitproxy",
                                  "core.alternaterefscommand",
                                  "sequence.editor",
                                  "pager.*",
                                  "diff.external",
                                  "diff.*.command",
                                  "diff.*.textconv",
                                  "filter.*.clean",
                                  "filter.*.smudge",
                                  "filter.*.process",
                                  "merge.*.driver",
                                  "credential*.helper",
                                  "gpg*.program",
                                  "gpg.*.defaultkeycommand",
                                  "interactive.difffilter",
                                  "hook.*.command",
                                  "gc.recentobjectshook"};

/// The hooks that git runs, for a `core.hooksPath` that names the work tree itself.
constexpr std::array hook_names{
    "pre-commit",     "prepare-commit-msg", "commit-msg",        "post-commit",
    "pre-push",       "post-checkout",      "post-merge",        "post-rewrite",
    "pre-rebase",     "pre-merge-commit",   "post-index-change", "pre-auto-gc",
    "applypatch-msg", "pre-applypatch",     "post-applypatch",   "reference-transaction"};

std::string expanded_pathname(std::string_view value, const std::string& home) {
  constexpr std::string_view optional = ":(optional)";
  if (value.starts_with(optional)) value.remove_prefix(optional.size());
  for (const std::string_view spelling : {"~/", "$HOME/", "${HOME}/"}) {
    if (value.starts_with(spelling)) return child_path(home, value.substr(spelling.size()));
  }
  return std::string(value);
}

/// The words of a shell line that look like files. What does not is an option, or is found on PATH.
void add_scripts(std::string line, const std::string& home, std::vector<std::string>& paths) {
  std::ranges::replace_if(
      line, [](char letter) { return contains(std::string_view("\t\n\"';|&<>()!"), letter); }, ' ');
  for (const std::string& word : split(line, ' ')) {
    const std::string path = expanded_pathname(word, home);
    const bool is_plain = path.find_first_of("$%=*") == std::string::npos && !path.starts_with('-');
    if (is_plain && path.find_first_of("/.") != std::string::npos &&
        path.find_first_not_of("/.") != std::string::npos)
      paths.push_back(path);
  }
}

}  // namespace

bool marks_git_directory(std::string_view name) {
  return contains(std::array{"head", "objects", "refs", "worktrees"}, lower_case(name));
}

bool is_git_directory(const Disk& disk, const std::string& path) {
  const auto is_whole = [&](const std::string& folder) {
    const auto has = [&](const char* name) { return disk.exists(child_path(folder, name)); };
    return lower_case(base_name(folder)) == ".git" ||
           (has("objects") && has("refs") && (has("HEAD") || has("worktrees")));
  };
  const std::string parent = parent_path(path);
  return is_whole(path) || (lower_case(base_name(parent)) == "worktrees" && is_whole(parent_path(parent)));
}

std::string git_file_text(const Disk& disk, const std::string& file) {
  try {
    return disk.read(file, max_git_config_bytes + 1).value_or("");
  } catch (const PolicyError&) {
    return "";
  }
}

std::optional<std::string> pointer_in(const Disk& disk, const std::string& file, std::string_view prefix) {
  const std::string text = git_file_text(disk, file);
  if (!text.starts_with(prefix) || contains(text, '\0')) return std::nullopt;
  const std::string_view path = trim(std::string_view(text).substr(prefix.size()));
  if (path.empty()) return std::nullopt;
  return follow_links(disk, absolute_path(parent_path(file), path)).target;
}

std::optional<std::string> git_directory_of(const Disk& disk, const std::string& tree) {
  const std::string entry = child_path(tree, ".git");
  if (!disk.exists(entry)) return std::nullopt;
  return disk.is_directory(entry) ? follow_links(disk, entry).target : pointer_in(disk, entry, "gitdir:");
}

std::optional<WorkTree> repository_above(const Disk& disk, const std::string& path) {
  for (std::string tree = parent_path(path); tree != "/"; tree = parent_path(tree)) {
    if (auto directory = git_directory_of(disk, tree)) return WorkTree{tree, std::move(*directory)};
  }
  return std::nullopt;
}

std::string common_directory_of(const Disk& disk, const std::string& directory) {
  return pointer_in(disk, directory + "/commondir").value_or(directory);
}

NamedPaths NamedPaths::of(const Disk& disk, const std::vector<std::string>& files, const std::string& home) {
  NamedPaths named;
  for (const std::string& file : files) named.add_file(disk, file, home);
  return named;
}

void NamedPaths::add_file(const Disk& disk, const std::string& file, const std::string& home) {
  constexpr std::size_t most_files = 256;
  constexpr std::size_t most_paths = 4096;
  std::set<std::string> seen;
  for (std::vector<std::string> pending{file}; !pending.empty() && is_complete;) {
    const std::string current = std::move(pending.back());
    pending.pop_back();
    const std::string real = real_entry(disk, current);
    if (!seen.insert(real).second) continue;
    const std::string text = git_file_text(disk, current);
    for (const GitSetting& setting : skim_git_config(text)) {
      const std::string name = setting.name();
      const std::string value = expanded_pathname(setting.value.value_or(""), home);
      if (value.empty()) continue;
      has_credential_helper |= setting.section == "credential" && setting.key == "helper";
      if (name == "include.path" || name == "includeif.*.path") {
        paths.push_back(pending.emplace_back(absolute_path(parent_path(real), value)));
      } else if (name == "core.hookspath" && value.find_first_not_of("./") == std::string::npos) {
        for (const char* hook : hook_names) paths.push_back(child_path(value, hook));
      } else if (name == "core.hookspath" || name == "init.templatedir") {
        paths.push_back(value);
      } else if (std::ranges::any_of(program_keys,
                                     [&](const char* key) { return wildcard_matches(key, name); })) {
        add_scripts(*setting.value, home, paths);
      }
    }
    is_complete =
        text.size() <= max_git_config_bytes && seen.size() <= most_files && paths.size() <= most_paths;
  }
}

void NamedPaths::add_repository(const Disk& disk, const std::string& directory, const std::string& home) {
  add_file(disk, common_directory_of(disk, directory) + "/config", home);
  add_file(disk, directory + "/config.worktree", home);
}

std::vector<std::string> NamedPaths::seen_from(const Disk& disk, const std::string& tree) const {
  if (!is_complete) return {tree};
  std::vector<std::string> real;
  for (const std::string& path : paths) {
    const LinkChain chain = follow_links(disk, absolute_path(tree, path));
    if (is_within(tree, chain.target) || is_within(chain.target, "/dev")) continue;
    real.push_back(chain.target);
    append(real, chain.links);
  }
  return real;
}

}  // namespace sbx
