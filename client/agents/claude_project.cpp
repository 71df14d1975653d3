#include "client/agents/claude_project.hpp"

#include <algorithm>
#include <boost/json/value.hpp>

#include "client/agents/file_tools.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/places.hpp"
#include "policy/git/repository.hpp"
#include "policy/path.hpp"
#include "policy/wildcard.hpp"
#include "protocol/rpc/bytes.hpp"
#include "protocol/rpc/rpc_error.hpp"

namespace sbx::ctl {
namespace {

std::vector<std::string> settings_paths(const SessionRequest& session, const std::string& project) {
  const std::string workspace = real_path(session.options.workspace.value_or(project));
  const std::string work_tree =
      default_workspace(host_disk(), project, real_path(find_places(session.environment).home));
  const std::string top = is_within(project, workspace) ? workspace : work_tree;
  std::vector<std::string> paths;
  for (std::string folder = project; folder != workspace; folder = parent_path(folder)) {
    paths.insert(paths.end(), {child_path(folder, ".claude"), child_path(folder, ".mcp.json")});
    // A repository here would be the next call's workspace, without the project's policy or these denials.
    if (work_tree == workspace) paths.push_back(child_path(folder, ".git"));
    if (folder == top) break;
  }
  return paths;
}

/// Like a guard, this yields to a rule of the user's that names the path.
bool can_be_planted(const FileRules& rules, const std::string& path) {
  const LinkChain chain = follow_links(host_disk(), path);
  const Decision decision = rules.decide(chain.target, Access::write);
  if (decision.allowed &&
      (decision.rule->layer == Layer::profile || decision.rule->pattern != escape_wildcards(chain.target)))
    return true;
  return std::ranges::any_of(
      chain.links, [&](const std::string& link) { return rules.decide(link, Access::remove).allowed; });
}

[[noreturn]] void block(const SessionRequest& session, const std::string& path, const std::string& cause) {
  throw std::runtime_error("The call is blocked, since a command could turn this hook off through " + path +
                           ". The user must start Claude Code in " + session.options.workspace.value_or("") +
                           ", or use a profile that cannot write there: " + cause);
}

void deny_writing(const SessionRequest& session, const std::string& path) {
  json::object denial = to_json(session);
  denial["effect"] = "deny";
  denial["operation"] = "write";
  denial["target"] = encode_bytes(escape_wildcards(path));
  try {
    connect(Socket::admin).call("grant.add", denial);
  } catch (const RpcError& error) {
    if (error.fault() != Fault::not_grantable) throw;
    block(session, path, error.what());
  }
}

}  // namespace

void guard_project(const SessionRequest& session, const std::string& project) {
  const std::vector<std::string> paths = settings_paths(session, project);
  if (paths.empty()) return;
  Client client = connect();
  const json::object opened = client.call("session.open", to_json(session));
  const bool judges_names = Fields(opened).text("backend") != "bubblewrap";
  FileRules rules = file_rules_of(client, session);
  for (const std::string& path : paths) {
    if (!can_be_planted(rules, path) || (judges_names && base_name(path) != ".git")) continue;
    deny_writing(session, path);
    rules = file_rules_of(client, session);
    if (can_be_planted(rules, path)) block(session, path, "a rule outranks the denial");
  }
}

}  // namespace sbx::ctl
