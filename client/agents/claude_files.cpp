#include "client/agents/claude_files.hpp"

#include <algorithm>
#include <array>
#include <boost/json/value.hpp>
#include <filesystem>
#include <set>

#include "client/sbxctl/cli/requests.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/places.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "protocol/messages/rule_json.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx::ctl {
namespace {

struct FileTool {
  std::string_view name;
  std::string_view field;
  std::string_view operation;
  bool searches = false;  ///< It reads a whole tree, by default the current directory.
};

constexpr std::array<FileTool, 7> file_tools{{{"Read", "file_path", "read"},
                                              {"Write", "file_path", "write"},
                                              {"Edit", "file_path", "write"},
                                              {"MultiEdit", "file_path", "write"},
                                              {"NotebookEdit", "notebook_path", "write"},
                                              {"Glob", "path", "read", true},
                                              {"Grep", "path", "read", true}}};

std::string from(const std::string& directory, std::string path, const Environment& environment) {
  if (path == "~" || path.starts_with("~/")) path.replace(0, 1, find_places(environment).home);
  return tidy_path(absolute_path(directory, path));
}

/// A pattern can lead out of the folder in which the search begins.
std::string start_of_glob(const std::string& folder, const std::string& pattern,
                          const Environment& environment) {
  const std::size_t wildcard = pattern.find_first_of("*?[{");
  const std::string fixed = pattern.substr(0, pattern.rfind('/', wildcard) + 1);
  if (pattern.find("../", fixed.size()) != std::string::npos)
    Fields::fail("pattern", "has .. after a wildcard; name the folder in \"path\"");
  return from(folder, fixed, environment);
}

/// Claude Code trims a path and drops `..` as text, where the kernel would follow a link first. Both count.
std::set<std::string> paths_of(const FileTool& tool, const Fields& input, const SessionRequest& session) {
  const std::string given =
      tool.searches ? input.optional_text(tool.field).value_or("") : input.text(tool.field);
  if (!tool.searches && trim(given).empty()) Fields::fail(tool.field, "is empty; send an absolute path");
  std::set<std::string> paths;
  for (const std::string& spelling : {given, std::string(trim(given))}) {
    std::string path = from(session.directory, spelling, session.environment);
    if (tool.name == "Glob") path = start_of_glob(path, input.text("pattern"), session.environment);
    paths.insert({path, tidy_path(std::filesystem::path(path).lexically_normal().string())});
  }
  return paths;
}

/// The daemon would judge its own `/proc/self`, and Claude Code then open another.
void require_same_for_all_processes(const std::string& path) {
  LinkChain chain = follow_links(host_disk(), path);
  chain.links.push_back(chain.target);
  const auto is_personal = [](const std::string& step) {
    return is_within(step, "/proc") || is_within(step, "/dev/fd");
  };
  if (std::ranges::any_of(chain.links, is_personal))
    throw std::runtime_error(path +
                             " leads through a process's own files, which cannot be checked; use Bash");
}

void require_access(Client& client, const FileTool& tool, const std::string& path,
                    const SessionRequest& session, const std::function<void()>& before_asking) {
  json::object access = to_json(session);
  access["operation"] = tool.operation;
  access["target"] = encode_bytes(path);
  if (Fields(client.call("policy.check", access)).flag("allowed")) return;
  before_asking();
  json::object request = access;
  request["reason"] = "for Claude Code's tool " + std::string(tool.name);
  const std::string explanation = Fields(client.call("access.request", request)).text("explanation");
  const json::object checked = client.call("policy.check", access);
  const Fields ruling(checked);
  if (ruling.flag("allowed")) return;
  throw std::runtime_error(join({"The sandbox refused to ", std::string(tool.operation), " ",
                                 ruling.text("target"), ": ", ruling.text("rule"), "; ", explanation},
                                ""));
}

/// Claude Code searches outside the sandbox, where no file can be kept from it.
void require_whole_tree(Client& client, const std::string& path, const SessionRequest& session) {
  if (!host_disk().is_directory(path)) return;
  const FileRules rules = file_rules_of(client, session);
  if (rules.at(path).may_hold(Effect::deny, Access::read))
    throw std::runtime_error("The sandbox refused to search " + path +
                             ", which may hold files that are not to be read; "
                             "search with rg, grep or find in Bash, which leaves them out");
}

}  // namespace

std::string file_tool_names() {
  std::vector<std::string> names(file_tools.size());
  std::ranges::transform(file_tools, names.begin(), &FileTool::name);
  return join(names, "|");
}

FileRules file_rules_of(Client& client, const SessionRequest& session) {
  const json::object policy = client.call("policy.show", to_json(session));
  std::vector<FileRule> list;
  for (const Fields& rule : Fields(policy).objects("rules")) list.push_back(read_file_rule(rule));
  return FileRules(std::move(list));
}

void check_file_tool(const std::string& tool, const Fields& input, const SessionRequest& session,
                     const std::function<void()>& before_asking) {
  const auto* const known = std::ranges::find(file_tools, tool, &FileTool::name);
  if (known == file_tools.end()) return;
  const std::set<std::string> paths = paths_of(*known, input, session);
  Client client = connect();
  for (const std::string& path : paths) {
    require_same_for_all_processes(path);
    if (known->searches) require_whole_tree(client, real_path(path), session);
    require_access(client, *known, path, session, before_asking);
  }
}

}  // namespace sbx::ctl
