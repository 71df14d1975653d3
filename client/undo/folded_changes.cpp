#include "client/undo/folded_changes.hpp"

#include <fcntl.h>

#include "client/undo/no_follow_path.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/catalogue/catalogue.hpp"
#include "policy/files/name_set.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"

namespace sbx {

namespace {

using Changes = std::map<std::string, NetChange>;

/// Empty if the path is in no folder that is folded.
std::string folder_of(const std::string& path) {
  static const NameSet dependencies(catalogue().dependency_folders);
  const auto components = components_of(path);
  if (const auto found = dependencies.find(components)) return path_of(components, found->end);
  const std::size_t git = (path + "/").find("/.git/");
  if (git == std::string::npos) return "";
  // These are no internals: git obeys them.
  const std::string name = path.substr(std::min(git + 6, path.size()));
  return name.starts_with("config") || name.starts_with("hooks/") || name.starts_with("info/a") ||
                 name.starts_with("info/e")
             ? ""
             : path.substr(0, git + 5);
}

/// From the lines that were added to the branch's reflog.
std::string branch_summary(const std::string& log, const NetChange& change, const std::string& branch) {
  if (change.word() == "removed") return "branch " + branch + " removed";
  std::uint64_t commits = 0;
  bool has_moved = false;
  try {
    const std::string text = read_all(
        NoFollowPath(log).open(O_RDONLY).get(),
        static_cast<std::size_t>(std::min<std::int64_t>(change.after.value_or(FileState()).size, 1 << 24)));
    for (const std::string& line :
         split(text.substr(std::min(static_cast<std::size_t>(change.before.size), text.size())), '\n')) {
      commits += line.find("\tcommit") != std::string::npos ? 1U : 0U;
      has_moved = has_moved || !line.empty();
    }
  } catch (const SystemError&) {
    has_moved = true;
  }
  if (commits != 0) return counted(commits, "commit") + " on " + branch;
  if (change.word() == "created") return "new branch " + branch;
  return has_moved ? branch + " moved" : "";
}

std::string repository_summary(const std::string& git, const Fold& fold, const Changes& changes) {
  constexpr std::string_view reflogs = "logs/refs/heads/";
  constexpr auto signs =
      std::to_array<std::pair<std::string_view, const char*>>({{"HEAD", "HEAD switched"},
                                                               {"refs/stash", "stash changed"},
                                                               {"refs/remotes/", "remote branches updated"},
                                                               {"refs/tags/", "tags changed"},
                                                               {"objects/pack/", "packs changed"}});
  std::vector<std::string> parts;
  for (const std::string& path : fold.paths) {
    const NetChange& change = changes.at(path);
    const std::string name = path.substr(std::min(git.size() + 1, path.size()));
    if (name.empty() && change.word() == "removed") return "repository removed";
    if (change.before.type != FileType::file && change.after.value_or(FileState()).type != FileType::file)
      continue;
    std::string part =
        name.starts_with(reflogs) ? branch_summary(path, change, name.substr(reflogs.size())) : "";
    for (const auto& [start, words] : signs) {
      if (name.starts_with(start))
        part = name == "HEAD" && change.word() == "created" ? "new repository" : words;
    }
    if (!part.empty() && !contains(parts, part)) parts.push_back(part);
  }
  if (!parts.empty()) return join(parts, ", ");
  return fold.paths.contains(git + "/index") ? "index changed" : counted(fold.paths.size(), "internal file");
}

std::string count_summary(const Fold& fold, const Changes& changes) {
  std::map<std::string_view, std::uint64_t> counts;
  for (const std::string& path : fold.paths) ++counts[changes.at(path).word()];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [word, count] : counts) parts.push_back(std::to_string(count) + " " + std::string(word));
  return counted(fold.paths.size(), "path") + ": " + join(parts, ", ");
}

}  // namespace

std::map<std::string, Fold> fold_changes(const Changes& changes, const UndoOptions& options) {
  std::map<std::string, Fold> folds;
  for (const auto& [path, change] : changes) {
    const std::string folder = folder_of(path);
    const auto is_inside = [&](const std::string& named) { return is_within(named, folder); };
    if (!folder.empty() && std::ranges::none_of(options.paths, is_inside)) folds[folder].paths.insert(path);
  }
  std::erase_if(folds, [](const auto& entry) { return entry.second.paths == std::set{entry.first}; });
  for (auto& [folder, fold] : folds)
    fold.summary = base_name(folder) == ".git" ? repository_summary(folder, fold, changes)
                                               : count_summary(fold, changes);
  return folds;
}

}  // namespace sbx
