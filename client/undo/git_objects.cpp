#include "client/undo/git_objects.hpp"

#include <algorithm>
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"

namespace sbx {
namespace {

/// The git directory whose objects the path is or leads to; empty if there is none.
std::string repository_of(const std::string& path) {
  const std::size_t git = path.find(".git/");
  if (git == std::string::npos) return "";
  const std::string closed = path + "/";
  const std::size_t store = std::min(closed.find("/objects/", git), closed.find("/lfs/", git));
  if (store == std::string::npos || std::min(path.find("/refs/", git), path.find("/logs/", git)) < store)
    return "";
  return path.substr(0, store);
}

/// Whether anything in it that will stay was written after that time.
bool is_used_since(const std::string& repository, std::int64_t time, const UndoPlan& plan,
                   const Survey& survey) {
  constexpr int most_looked_at = 20'000;
  std::vector<std::string> pending{repository};
  for (int looked_at = 0; !pending.empty(); ++looked_at) {
    const std::string path = std::move(pending.back());
    pending.pop_back();
    const auto task = plan.find(path);
    const FileState state = survey.state(path);
    const bool stays = task == plan.end() || !task->second.obstacle.empty();
    if (looked_at == most_looked_at ||
        (stays && state.type == FileType::file && (state.modified > time || task != plan.end())))
      return true;
    if (state.type != FileType::directory) continue;
    for (const std::string& name : survey.names(path)) {
      if (std::string child = child_path(path, name); repository_of(child).empty())
        pending.push_back(std::move(child));
    }
  }
  return false;
}

bool is_added_object(const std::string& path, const UndoTask& task) {
  return task.change->before.type == FileType::absent && !repository_of(path).empty();
}

}  // namespace

void spare_git_objects(UndoPlan& plan, const Survey& survey) {
  std::map<std::string, std::int64_t> first_added;
  for (const auto& [path, task] : plan) {
    if (task.present.type != FileType::file || !is_added_object(path, task)) continue;
    std::int64_t& time = first_added.try_emplace(repository_of(path), task.present.modified).first->second;
    time = std::min(time, task.present.modified);
  }
  for (const auto& [repository, time] : first_added) {
    bool is_used = true;
    try {
      is_used = is_used_since(repository, time, plan, survey);
    } catch (const SystemError&) {
      is_used = true;
    }
    if (!is_used) continue;
    if (!plan.contains(repository) || plan.at(repository).change->before.type == FileType::directory) {
      std::erase_if(plan, [&](const auto& entry) {
        return is_added_object(entry.first, entry.second) && repository_of(entry.first) == repository;
      });
      continue;
    }
    // Half of a repository that the run made would be none.
    for (auto& [path, task] : plan) {
      if (is_within(path, repository) && task.obstacle.empty())
        task.obstacle = "its repository has been used since the run";
    }
  }
}

}  // namespace sbx
