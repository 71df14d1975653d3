#include "daemon/secrets/secret_search.hpp"

#include <fcntl.h>

#include <boost/algorithm/hex.hpp>
#include <set>

#include "daemon/secrets/digest.hpp"
#include "platform/posix/host_disk.hpp"
#include "policy/files/name_set.hpp"
#include "policy/git/git_directory.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx {

namespace {

bool may_be_settings(const std::string& name) {
  const std::size_t dot = name.rfind('.');
  return dot == 0 || dot == std::string::npos || name.starts_with('.') || is_projects_secret(name) ||
         contains(std::array{"json", "jsonc",  "yaml",       "yml",   "toml",  "ini", "conf",
                             "cfg",  "config", "properties", "xml",   "sh",    "zsh", "bash",
                             "fish", "nu",     "txt",        "local", "token", "bak"},
                  name.substr(dot + 1));
}

/// Dependencies, toolchains and caches hold no settings. macOS asks the user before it lists some folders.
bool is_passed_over(const std::string& folder, const std::string& home) {
  static const NameSet dependencies(catalogue().dependency_folders);
  static const std::set<std::string> in_home = [] {
    std::set<std::string> paths{"~/.cache", "~/Library", "~/.local/share/Trash"};
    paths.insert(catalogue().toolchains.begin(), catalogue().toolchains.end());
    for (const Cache& cache : catalogue().caches) paths.insert(cache.path);
    return paths;
  }();
  if (dependencies.ends({base_name(folder)})) return true;
  if (!is_within(folder, home)) return false;
  const std::string spelt = "~" + folder.substr(home.size());
  return in_home.contains(spelt) ||
         (contains(std::array{"~/Desktop", "~/Documents", "~/Downloads", "~/Movies", "~/Music", "~/Pictures"},
                   spelt) &&
          host_disk().exists(home + "/Library"));
}

/// Git could then show it anyway. A command cannot put the id of a text that it has never seen in the index.
bool is_in_git(const std::string& path, const std::string& text) {
  constexpr std::size_t largest_index = std::size_t{64} << 20U;
  const auto repository = repository_above(host_disk(), path);
  if (!repository) return false;
  const std::string index = host_disk().read(repository->directory + "/index", largest_index).value_or("");
  return std::ranges::any_of(std::array{Digest::sha1, Digest::sha256}, [&](Digest kind) {
    return index.find(boost::algorithm::unhex(git_object_id(kind, "blob", text))) != std::string::npos;
  });
}

std::optional<std::string> git_config_of(const std::string& tree) {
  try {
    const auto directory = git_directory_of(host_disk(), tree);
    if (!directory) return std::nullopt;
    return common_directory_of(host_disk(), *directory) + "/config";
  } catch (const PolicyError&) {
    // It lies in a folder that is closed to its owner, and so to commands too.
    return std::nullopt;
  }
}

Holding holding_of(const std::string& path, const FileStatus& status, const Policy& policy) {
  const SecretSource source = source_of(path, policy);
  const bool is_known = source.listed != nullptr || is_projects_secret(path);
  // A program must stay under a Landlock rule, or it could not run.
  if (!is_known && ((status.st_mode & 0111U) != 0 || std::cmp_greater(status.st_size, max_settings_bytes)))
    return Holding::nothing;
  const std::string text = read_settings_file(path).value_or("");
  const FoundSecrets found = find_secrets(text, source);
  const auto has_host = [](const StoredSecret& secret) { return !secret.hosts.empty(); };
  if (source.listed != nullptr && !source.listed->keyring.empty()) return Holding::logins;
  Holding holding =
      is_doubtful(text, source, found) || !found.secrets.empty() ? Holding::secrets : Holding::nothing;
  if (std::ranges::any_of(found.secrets, has_host)) holding = Holding::logins;
  if (is_private_key(text)) holding = Holding::key;
  try {
    return holding != Holding::nothing && source.listed == nullptr && is_in_git(path, text) ? Holding::nothing
                                                                                            : holding;
  } catch (const std::exception&) {
    return holding;
  }
}

}  // namespace

std::optional<std::string> read_settings_file(const std::string& real_path) {
  const Fd folder = try_enter_without_links(parent_path(real_path));
  const Fd file(::openat(folder.get(), std::string(base_name(real_path)).c_str(),
                         O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (!file || !S_ISREG(status_of(file.get()).st_mode)) return std::nullopt;
  return read_all(file.get(), max_settings_bytes + 1);
}

SecretSource source_of(const std::string& real_path, const Policy& policy) {
  const auto listed = policy.settings_files.find(real_path);
  SecretSource source{.name = std::string(base_name(real_path)), .variables = &policy.credentials.variables};
  if (listed == policy.settings_files.end()) {
    source.is_in_project = is_projects_secret(real_path) || is_within(real_path, policy.protection.workspace);
    return source;
  }
  source.listed = listed->second;
  const std::string companion = child_path(parent_path(real_path), source.listed->companion);
  if (!source.listed->companion.empty() &&
      !policy.files.without_redaction().decide(companion, Access::write).allowed)
    source.companion = try_read_file(companion, max_settings_bytes).value_or("");
  return source;
}

const SecretSearch::Seen& SecretSearch::look_at(const std::string& path, Area area, const Policy& policy) {
  constexpr std::size_t most_listed = 2000;
  Seen& seen = seen_[{area, path}];
  std::string stamp = stamp_of(path);
  if (stamp == seen.stamp) return seen;
  seen = {std::move(stamp), Holding::nothing, {}};
  FileStatus status{};
  if (::lstat(path.c_str(), &status) != 0 ||
      !policy.files.without_redaction().decide(path, Access::read).allowed)
    return seen;
  if (S_ISREG(status.st_mode)) seen.holding = holding_of(path, status, policy);
  // Dot files are often links into a folder of them.
  if (S_ISLNK(status.st_mode) && host_disk().exists(real_path(path)) &&
      is_within(real_path(path), policy.protection.home) && area == Area::dot_entries)
    seen.next = {real_path(path)};
  if (!S_ISDIR(status.st_mode)) return seen;
  std::vector<std::string> folders;
  for (const DirectoryEntry& entry : list_directory(AT_FDCWD, path, most_listed)) {
    std::string child = child_path(path, entry.name);
    const bool is_dotted = entry.name.starts_with('.');
    if (path == policy.protection.home && is_dotted != (area == Area::dot_entries)) continue;
    if (entry.name == ".git") {
      seen.next.push_back(child + "/config");
    } else if (entry.type != DirectoryEntry::Type::directory) {
      if (area == Area::dot_entries ? may_be_settings(entry.name) : is_projects_secret(child))
        seen.next.push_back(std::move(child));
    } else if (child != policy.protection.workspace && !is_passed_over(child, policy.protection.home) &&
               (area != Area::projects || !is_dotted)) {
      folders.push_back(std::move(child));
    }
  }
  std::ranges::sort(seen.next);
  std::ranges::sort(folders);
  append(seen.next, folders);
  return seen;
}

void SecretSearch::walk(Area area, SecretFiles& found, const Policy& policy) {
  const int deepest = area == Area::workspace ? 8 : 5;
  std::deque<std::pair<std::string, int>> pending{
      {area == Area::workspace ? policy.protection.workspace : policy.protection.home, 0}};
  std::size_t left = reach_;
  const auto add = [&](const std::string& path) { pending.emplace_front(path, deepest), ++left; };
  if (area == Area::dot_entries) {
    for (const auto& [path, file] : policy.settings_files) add(path);
  } else if (const auto config = area == Area::workspace ? git_config_of(pending[0].first) : std::nullopt) {
    add(*config);
  }
  for (; !pending.empty() && left != 0; pending.pop_front(), --left) {
    const auto& [path, depth] = pending.front();
    try {
      const Seen& seen = look_at(path, area, policy);
      if (seen.holding != Holding::nothing) found[path] = std::max(found[path], seen.holding);
      for (const std::string& next : seen.next) {
        if (depth < deepest && pending.size() <= left) pending.emplace_back(next, depth + 1);
      }
    } catch (const PolicyError&) {
      // It leads into a folder that is closed to its owner, and so to commands too.
      continue;
    }
  }
}

bool SecretSearch::add_to(SecretFiles& found, const Policy& policy) {
  if (policy.settings_files.empty()) return false;
  if (seen_.size() > 16 * reach_) seen_.clear();
  const SecretFiles before = found;
  for (const Area area : {Area::workspace, Area::dot_entries, Area::projects}) walk(area, found, policy);
  return found != before;
}

void guard_secret_files(Policy& policy, const SecretFiles& files) {
  if (files.empty() || policy.settings_files.empty()) return;
  std::vector<FileRule> rules = policy.files.list();
  for (const auto& [path, holding] : files) {
    if (!policy.settings_files.contains(path))
      rules.push_back({escape_wildcards(path), Effect::deny, Access::read, Rank::credential, Layer::profile,
                       holding == Holding::key ? private_key_origin : redaction_origin});
  }
  policy.files = FileRules(std::move(rules));
}

}  // namespace sbx
