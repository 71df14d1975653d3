#include "policy/git/git_exceptions.hpp"

#include <algorithm>

#include "policy/path.hpp"

namespace sbx {
namespace {

/// By the name alone, which must be the very thing that the guard names.
GitFile sort_of(const std::string& path, std::string_view guard) {
  const std::string_view name = base_name(path);
  const std::string folder = parent_path(path);
  if (guard.ends_with("/worktrees/*/" + std::string(name))) {
    if (name == "commondir") return GitFile::common_pointer;
    return name == "gitdir" ? GitFile::back_pointer : GitFile::other;
  }
  if (guard.ends_with("/*/.git")) return name == ".git" ? GitFile::new_work_tree : GitFile::other;
  if (guard.ends_with("/config")) return name == "config" ? GitFile::configuration : GitFile::other;
  if (!guard.ends_with("/hooks") || guard.ends_with("/worktrees/*/hooks")) return GitFile::other;
  if (name == "hooks") return GitFile::hooks_folder;
  return base_name(folder) == "hooks" && name.ends_with(".sample") ? GitFile::sample_hook : GitFile::other;
}

}  // namespace

GitFile guarded_git_file(const FileRules& rules, const std::string& path, Access access) {
  const FileRules::Place place = rules.at(path);
  const Decision decision = place.decide(access);
  if (decision.allowed || decision.rule == nullptr || decision.rule->origin != git_guard_origin)
    return GitFile::other;
  const GitFile sort = sort_of(path, decision.rule->pattern);
  if (sort == GitFile::other) return sort;
  // Nothing may lie inside something else that is guarded, as a `config` among the hooks would.
  const std::string guarded = sort == GitFile::sample_hook ? parent_path(path) : path;
  if (!rules.decide(parent_path(guarded), Access::write).allowed) return GitFile::other;
  std::vector<FileRule> others;
  for (const FileRule* rule : place.contenders(access)) {
    if (rule->origin != git_guard_origin) others.push_back(*rule);
  }
  return FileRules(std::move(others)).decide(path, access).allowed ? sort : GitFile::other;
}

}  // namespace sbx
