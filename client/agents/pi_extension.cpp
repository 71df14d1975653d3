#include <fcntl.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "client/agents/agent_setup.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "policy/path.hpp"

namespace sbx::ctl {
namespace {

constexpr std::string_view ownership = "Written by sbx, which replaces and removes this folder's files.";

std::string manifest() {
  return "{\n  \"description\": \"" + std::string(ownership) +
         "\",\n  \"private\": true,\n  \"type\": \"module\",\n  \"pi\": { \"extensions\": "
         "[\"./pi/index.ts\"] }\n}\n";
}

/// The extension and the client that it imports, in their places below client/.
std::map<std::string, std::string> sources() {
  return {
#include "pi_extension.inc"
  };
}

/// Those that another release has written are to go.
std::map<std::string, std::optional<std::string>> wanted_files(const std::string& folder, bool removes) {
  std::map<std::string, std::optional<std::string>> files;
  for (const char* part : {"pi", "typescript/src"}) {
    for (const DirectoryEntry& entry : list_directory(AT_FDCWD, child_path(folder, part))) {
      if (entry.name.ends_with(".ts")) files.try_emplace(child_path(part, entry.name));
    }
  }
  if (removes) return files;
  for (auto& [name, text] : sources()) files[name] = std::move(text);
  return files;
}

}  // namespace

SetupPlan plan_pi(const SetupRequest& request) {
  const std::string folder = child_path(request.folder, "extensions/sbx");
  const std::string entry = child_path(folder, "package.json");
  const auto present = read_configuration(entry);
  if (present.value_or("").find(ownership) == std::string::npos) {
    if (!list_directory(AT_FDCWD, folder).empty())
      throw std::runtime_error(folder + " was not written by sbx; rename or remove it, then run this again");
    if (request.removes) return {};
  }
  SetupPlan plan{.changes = {}, .own_folder = folder};
  for (const auto& [name, text] : wanted_files(folder, request.removes)) {
    const std::string path = child_path(folder, name);
    plan.changes.push_back({path, read_configuration(path), text});
  }
  // It comes first and goes last, so that the folder is still known as ours after a failure half-way.
  plan.changes.insert(request.removes ? plan.changes.end() : plan.changes.begin(),
                      {entry, present, request.removes ? std::nullopt : std::optional(manifest())});
  return plan;
}

}  // namespace sbx::ctl
