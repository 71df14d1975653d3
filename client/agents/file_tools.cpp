#include "client/agents/file_tools.hpp"

#include <algorithm>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "client/agents/tool_paths.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/places.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"
#include "protocol/messages/rule_json.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx::ctl {

namespace {

std::string path_from(const std::string& directory, std::string path, const Environment& environment) {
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
  return path_from(folder, fixed, environment);
}

std::string without_dots(const std::string& path) {
  return tidy_path(std::filesystem::path(path).lexically_normal().string());
}

/// The texts in those fields of the input that the tool has for this use: `read`, `write`, `search` or
/// `patch`.
std::vector<std::string> given_for(const FileCall& call, const std::string& use) {
  const std::vector<std::string> fields = call.tool.texts(use);
  std::vector<std::string> given;
  for (const std::string& field : fields) {
    if (!call.input.has(field)) continue;
    append(given, call.input.raw().at(field).is_array() ? call.input.texts(field)
                                                        : std::vector{call.input.text(field)});
  }
  if (fields.empty() || call.tool.flag("optional")) return given;
  // A search begins in the current directory by default.
  if (use == "search") return given.empty() ? std::vector<std::string>{""} : given;
  if (given.empty() || trim(given.front()).empty())
    Fields::fail(fields.front(), "is missing or empty; send an absolute path");
  return given;
}

/// Agents drop `..` as text, where the kernel would follow a link first. Both count.
std::set<std::string> paths_for(const FileCall& call, const std::string& use) {
  const SessionRequest& session = call.session;
  std::vector<std::string> given = given_for(call, use);
  if (use == "write") {
    for (const std::string& patch : given_for(call, "patch")) append(given, paths_in_patch(patch));
  }
  std::set<std::string> paths;
  for (const std::string& one : given) {
    if (call.tool.flag("guesses") && !one.starts_with('/') &&
        !host_disk().exists(absolute_path(session.directory, one)))
      throw std::runtime_error("There is no " + one + " here; send an absolute path");
    for (const std::string& spelling : spellings_of_path(one)) {
      std::string path = path_from(session.directory, spelling, session.environment);
      if (call.tool.has("glob"))
        path = start_of_glob(path, call.input.text(call.tool.text("glob")), session.environment);
      paths.insert({path, without_dots(path)});
    }
  }
  return paths;
}

/// The daemon would judge its own `/proc/self`, and the agent then open another.
void require_same_for_all_processes(const std::string& path, const std::string& shell) {
  LinkChain chain = follow_links(host_disk(), path);
  chain.links.push_back(chain.target);
  const auto is_personal = [](const std::string& step) {
    return is_within(step, "/proc") || is_within(step, "/dev/fd");
  };
  if (std::ranges::any_of(chain.links, is_personal))
    throw std::runtime_error(path + " leads through a process's own files, which cannot be checked; use " +
                             shell);
}

/// Plans, memory and saved output, which only a built-in rule refuses, since they lie among the settings.
bool is_agents_own(const FileCall& call, const FileRules& rules, const std::string& path, Access access) {
  const auto is_users_denial = [](const FileRule* rule) {
    return rule->effect == Effect::deny && rule->layer != Layer::profile;
  };
  if (!call.agent.fields().has("own") ||
      std::ranges::any_of(rules.at(path).contenders(access), is_users_denial))
    return false;
  const Fields own = call.agent.fields().object("own");
  std::vector<std::string> patterns = own.texts("write");
  if (access == Access::read) append(patterns, own.texts("read"));
  Environment places;
  for (const auto& [name, value] : call.places) places[name] = escape_wildcards(value);
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    const std::string place = without_dots(filled(pattern, places));
    return is_within(path, call.places.at("folder")) &&
           (wildcard_matches(place, path) || wildcard_matches(place + "/*", path));
  });
}

void require_access(const FileCall& call, Client& client, const std::string& path, Access wanted,
                    const std::function<void()>& before_asking) {
  const std::string operation(name_of(wanted));
  json::object access = to_json(call.session);
  access["operation"] = operation;
  access["target"] = encode_bytes(path);
  if (Fields(client.call("policy.check", access)).flag("allowed")) return;
  const FileRules rules = file_rules_of(client, call.session);
  if (is_agents_own(call, rules, real_path(path), wanted)) return;
  if (rules.redacts(real_path(path)) && rules.without_redaction().decide(real_path(path), wanted).allowed)
    throw std::runtime_error(path + " holds secrets, which " + call.name +
                             " would show. Read or edit it with " + call.agent.fields().text("shell") +
                             ", where it has placeholders for them");
  before_asking();
  json::object request = access;
  request["reason"] = "for " + call.agent.title() + "'s tool " + call.name;
  const std::string explanation = Fields(client.call("access.request", request)).text("explanation");
  const json::object checked = client.call("policy.check", access);
  const Fields ruling(checked);
  if (ruling.flag("allowed")) return;
  throw std::runtime_error(join({"The sandbox refused to ", operation, " ", ruling.text("target"), ": ",
                                 ruling.text("rule"), "; ", explanation},
                                ""));
}

/// The agent searches outside the sandbox, where no file can be kept from it.
void require_whole_tree(const FileCall& call, Client& client, const std::string& path) {
  if (!host_disk().is_directory(path)) return;
  const FileRules rules = file_rules_of(client, call.session);
  if (rules.at(path).may_hold(Effect::deny, Access::read) && !is_agents_own(call, rules, path, Access::read))
    throw std::runtime_error(
        "The sandbox refused to search " + path +
        ", which may hold files that are not to be read; search with rg, grep or find in " +
        call.agent.fields().text("shell") + ", which leaves them out");
}

}  // namespace

FileRules file_rules_of(Client& client, const SessionRequest& session) {
  const json::object policy = client.call("policy.show", to_json(session));
  std::vector<FileRule> list;
  for (const Fields& rule : Fields(policy).objects("rules")) list.push_back(read_file_rule(rule));
  return FileRules(std::move(list));
}

void FileCall::check(const std::function<void()>& before_asking) const {
  for (const std::string use : {"search", "read", "write"}) {
    const std::set<std::string> paths = paths_for(*this, use);
    if (paths.empty()) continue;
    Client client = connect();
    for (const std::string& path : paths) {
      require_same_for_all_processes(path, agent.fields().text("shell"));
      if (use == "search") require_whole_tree(*this, client, real_path(path));
      require_access(*this, client, path, use == "write" ? Access::write : Access::read, before_asking);
    }
  }
}

std::vector<std::string> FileCall::written() const {
  std::set<std::string> real;
  for (const std::string& path : paths_for(*this, "write")) real.insert(real_path(path));
  return {real.begin(), real.end()};
}

}  // namespace sbx::ctl
