#include "client/agents/agent_setup.hpp"

#include <filesystem>

#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/put_file.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/diff/unified_diff.hpp"
#include "policy/json/json_node.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx::ctl {
namespace {

void require_changeable(const FileChange& change) {
  if (read_configuration(change.path) != change.before)
    throw std::runtime_error(change.path + " has changed meanwhile; run this again");
  // Renaming over it would work, against the wish of whoever made it read-only.
  if (change.before && ::access(change.path.c_str(), W_OK) != 0)
    throw std::runtime_error(change.path +
                             " is read-only; make it writable, or apply the diff of --print at its source");
}

void write(const std::string& path, const std::string& text) {
  FileStatus status{};
  const bool exists = ::stat(path.c_str(), &status) == 0;
  std::filesystem::create_directories(parent_path(path));
  put_file(path, text, exists, exists ? status.st_mode & 0777U : 0600U);
}

/// The folders above a removed file, as far as they are empty and within `top`.
void remove_empty_folders(const std::string& file, const std::string& top) {
  std::string folder = parent_path(file);
  while (!top.empty() && is_within(folder, top) && ::rmdir(folder.c_str()) == 0) folder = parent_path(folder);
}

}  // namespace

std::optional<std::string> read_configuration(const std::string& path) {
  auto text = host_disk().read(path, max_policy_bytes + 1);
  if (text && text->size() > max_policy_bytes)
    throw std::runtime_error(path + " is larger than the limit of 4 MiB");
  if (text && (!is_utf8(*text) || contains(*text, '\0')))
    throw std::runtime_error(path + " is not UTF-8; save it as UTF-8");
  return text;
}

std::string diff_of(const FileChange& change) {
  return unified_diff(printable(change.path), change.before, change.after);
}

void carry_out(const SetupPlan& plan) {
  for (const FileChange& change : plan.changes) require_changeable(change);
  for (const auto& [path, before, after] : plan.changes) {
    if (after) {
      write(path, *after);
    } else {
      check(::unlink(path.c_str()), "cannot remove " + path);
      remove_empty_folders(path, plan.own_folder);
    }
  }
}

}  // namespace sbx::ctl
