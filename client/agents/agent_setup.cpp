#include "client/agents/agent_setup.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "client/authoring/json_text.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/put_file.hpp"
#include "platform/posix/system_error.hpp"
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
  const mode_t new_mode = text.starts_with("#!") ? 0700U : 0600U;
  FileStatus status{};
  const bool exists = ::stat(path.c_str(), &status) == 0;
  std::filesystem::create_directories(parent_path(path));
  put_file(path, text, exists, exists ? status.st_mode & 0777U : new_mode);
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

SetupPlan plan_plugin(const Agent& agent, const SetupRequest& request) {
  constexpr auto plugins = std::to_array<std::pair<std::string_view, std::string_view>>({
#include "agent_plugins.inc"
  });
  const std::string file = child_path(request.folder, agent.hooks().text("file"));
  const auto before = read_configuration(file);
  if (before && !before->starts_with("// Written by sbx"))
    throw std::runtime_error(file + " was not written by sbx; rename or remove it, then run this again");
  if (request.removes) return {{{file, before, std::nullopt}}};
  const std::string name = agent.name + ".js";
  std::string text(std::ranges::find_if(plugins, [&](const auto& one) { return one.first == name; })->second);
  constexpr std::string_view program = R"(["sbxctl"])";
  text.replace(text.find(program), program.size(),
               "[" + json_string(request.sbxctl) + R"(, "hook", )" + json_string(agent.name) +
                   (request.is_inside ? R"(, "--inside"])" : "]"));
  return {{{file, before, text}}};
}

SetupPlan plan_setup(const Agent& agent, const SetupRequest& request) {
  const bool is_outside = !request.is_inside;
  SetupPlan plan = is_outside && agent.name == "pi" ? plan_pi(request)
                   : agent.hooks().flag("plugin")   ? plan_plugin(agent, request)
                                                    : plan_hooks(agent, request);
  if (is_outside && agent.name == "codex") {
    const SetupPlan server = plan_codex(request);
    plan.changes.insert(plan.changes.begin(), server.changes.begin(), server.changes.end());
    append(plan.obstacles, server.obstacles);
    plan.advice = server.advice;
  }
  const auto advise = [&](const std::string& line) {
    plan.advice += (plan.advice.empty() ? "" : "\n") + line;
  };
  if (!request.removes && agent.fields().has("advice")) advise(agent.fields().text("advice"));
  if (!request.removes && agent.hooks().has("rewrite") && !agent.hooks().has("shellPrefix"))
    advise(agent.title() +
           "'s own rules on commands will see only `sbxctl run`. Write those that you need as sbx's.");
  std::erase_if(plan.changes, [](const FileChange& change) { return change.before == change.after; });
  return plan;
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
