#include "policy/load/document.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "policy/commands/command_keys.hpp"
#include "policy/import/import.hpp"
#include "policy/json/json_node.hpp"
#include "policy/load/host_groups.hpp"
#include "policy/load/narrowing.hpp"
#include "policy/network/services.hpp"
#include "policy/pasted_text.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"
#include "policy/violation/violation.hpp"

namespace sbx {
namespace {

constexpr std::size_t max_path_bytes = 4096;

using Reader = void (*)(const JsonNode&, Document&);

struct Key {
  std::string_view path;
  Reader read;
  bool built_in_only = false;
};

void read_section(const JsonNode& node, Document& document);

void read_version(const JsonNode& node, Document&) {
  if (node.as_number(1, 1e9) != 1) node.fail("this release of sbx reads version 1 only; upgrade sbx");
}

void check_path(const JsonNode& node) {
  const std::string& path = node.as_string();
  if (trim(path).empty()) node.fail("an empty path; write \".\" for the workspace");
  if (path.size() > max_path_bytes) node.fail("longer than " + counted(max_path_bytes, "byte"));
  if (trim(path) != path) node.fail("begins or ends with a blank; remove it, or write [ ] if it is meant");
  if (path.starts_with('~') && path.size() > 1 && path[1] != '/') {
    node.fail("~ stands only for your own home; write ~/ or an absolute path");
  }
  for (std::size_t open = path.find('{'); open != std::string::npos; open = path.find('{', open + 1)) {
    const std::size_t close = path.find('}', open);
    if (close != std::string::npos && path.find(',', open) < close)
      node.fail("{a,b} is no pattern here; write one rule for each");
  }
}

template <Effect Kind, Access Rung>
void read_rules(const JsonNode& node, Document& document) {
  for (const JsonNode& item : node.as_list()) {
    check_path(item);
    if (const std::string flaw = Kind == Effect::deny ? flaw_in_denied_path(item.string) : ""; !flaw.empty())
      item.fail(flaw);
    document.rules.push_back(
        {item.string, Kind, Rung, document.title.empty() ? item.place() : document.title});
  }
}

void read_devices(const JsonNode& node, Document& document) {
  for (const JsonNode& item : node.as_list()) {
    check_path(item);
    if (!item.string.starts_with("/dev/") || item.string.find("..") != std::string::npos)
      item.fail("must be a path below /dev");
    document.rules.push_back({item.string, Effect::allow, Access::write, item.place(), true});
  }
}

template <Effect Kind>
void read_hosts(const JsonNode& node, Document& document) {
  for (const JsonNode& item : node.as_list()) {
    const std::string& text = item.as_string();
    try {
      for (const HostPattern& pattern : host_patterns(text, Kind == Effect::deny))
        document.hosts.push_back({pattern, Kind, item.place()});
    } catch (const PolicyError& error) {
      item.fail(error.what());
    }
  }
}

std::int64_t whole_number(const JsonNode& node, double least, double most) {
  const double number = node.as_number(least, most);
  if (number != std::floor(number)) node.fail("must be a whole number");
  return static_cast<std::int64_t>(number);
}

void read_local_ports(const JsonNode& node, Document& document) {
  for (const JsonNode& item : node.as_list()) {
    document.hosts.push_back(
        {HostPattern::parse("localhost:" + std::to_string(whole_number(item, 1, 65535)), false),
         Effect::allow, "allowLocalPorts, " + item.place()});
  }
}

void read_sockets(const JsonNode& node, Document& document) {
  for (const JsonNode& item : node.as_list()) {
    check_path(item);
    document.sockets.push_back({item.string, Effect::allow, Access::read, item.place()});
  }
}

void read_services(const JsonNode& node, Document& document) {
  for (const JsonNode& item : node.as_list()) {
    const std::string& name = item.as_string();
    try {
      check_service_name(name, true);
    } catch (const PolicyError& error) {
      item.fail(error.what());
    }
    document.services.push_back({name, Effect::allow, Access::read, item.place()});
  }
}

void read_pinned(const JsonNode& node, Document& document) {
  for (const JsonNode& item : node.as_object()) {
    const auto name = Host::parse(item.key);
    const auto address = Host::parse(item.as_string());
    if (!name || name->address) item.fail("the key must be a host's name");
    if (!address || !address->address) item.fail("must be an address, without a port");
    document.pinned[name->name] = *address->address;
  }
}

template <Access Rung>
void read_login_rules(const JsonNode& node, Document& document) {
  for (const JsonNode& item : node.as_list()) {
    const std::string& text = item.as_string();
    try {
      for (LoginPattern& pattern : LoginPattern::parse(text, false)) {
        if (Rung == Access::read && !pattern.method.empty() && pattern.method != "READ")
          throw PolicyError(pattern.method + " is no reading; move it to allowWrite");
        if (Rung == Access::read) pattern.method = "READ";
        document.credentials.rules.push_back({std::move(pattern), Effect::allow, item.place()});
      }
    } catch (const PolicyError& error) {
      item.fail(error.what());
    }
  }
}

void read_secret_variables(const JsonNode& node, Document& document) {
  for (const JsonNode& variable : node.as_object()) {
    Document hosts;
    read_hosts<Effect::allow>(variable, hosts);
    std::vector<std::string>& bound = document.credentials.variables[variable.key];
    for (const HostRule& rule : hosts.hosts) bound.push_back(rule.pattern.text());
  }
}

void read_timeout(const JsonNode& node, Document& document) {
  constexpr double week = 7 * 86400;
  document.approvals.timeout = node.as_number(0, week);
  if (document.approvals.timeout == 0)
    node.fail(R"(must be above 0; to ask nothing, set "mode": "non-interactive")");
}

Environment read_variables(const JsonNode& node) {
  Environment variables;
  for (const JsonNode& item : node.as_object()) {
    if (item.key.empty() || item.key.find_first_of(std::string_view("=\0", 2)) != std::string::npos) {
      item.fail("not a name for a variable");
    }
    variables[item.key] = item.as_string();
  }
  return variables;
}

void read_denied_variables(const JsonNode& node, Document& document) {
  for (const JsonNode& item : node.as_list()) {
    if (const std::string flaw = flaw_in_denied_variable(item.as_string()); !flaw.empty()) item.fail(flaw);
  }
  document.environment.deny = node.as_strings();
}

void read_ignored(const JsonNode& node, Document& document) {
  for (const JsonNode& command : node.as_object()) {
    for (const std::string& target : command.as_strings()) {
      document.ignored.push_back({command.key, target});
    }
  }
}

void read_excluded(const JsonNode& node, Document& document) {
  for (const JsonNode& item : node.as_list()) check_path(item);
  document.undo.exclude = node.as_strings();
}

void read_fallback(const JsonNode& node, Document& document) {
  if (node.as_string() != "bubblewrap") node.not_one_of({"bubblewrap"});
  document.fallback_backend = node.string;
}

void read_guard_timeout(const JsonNode& node, Document& document) {
  document.commands.guard.timeout = node.as_number(0, 600);
  if (document.commands.guard.timeout == 0) node.fail("must be above 0");
}

JsonNode without_prefix(JsonNode node, std::size_t size) {
  node.path.erase(0, size);
  for (JsonNode& child : node.children) child = without_prefix(std::move(child), size);
  return node;
}

void read_locked(const JsonNode& node, Document& document) {
  if (document.layer != Layer::user)
    node.fail("only your own policy can lock rules; move it to ~/.config/sbx/policy.json");
  Document& locked = document.locked.emplace_back();
  locked.file = document.file;
  locked.layer = Layer::locked;
  static_cast<void>(node.as_object());
  read_section(without_prefix(node, node.path.size() + 1), locked);
  if (const auto widening = narrowing_part(locked).left_out; !widening.empty())
    node.fail("holds only denials; move this out of it: " + widening.front());
}

constexpr auto keys = std::to_array<Key>({
    {"$schema", [](const JsonNode& node, Document&) { static_cast<void>(node.as_string()); }},
    {"version", read_version},
    {"extends", [](const JsonNode& node, Document& into) { into.extends = node.as_string(); }},
    {"filesystem", read_section},
    {"filesystem.allowRead", read_rules<Effect::allow, Access::read>},
    {"filesystem.allowWrite", read_rules<Effect::allow, Access::write>},
    {"filesystem.allowDelete", read_rules<Effect::allow, Access::remove>},
    {"filesystem.denyRead", read_rules<Effect::deny, Access::read>},
    {"filesystem.denyWrite", read_rules<Effect::deny, Access::write>},
    {"filesystem.denyDelete", read_rules<Effect::deny, Access::remove>},
    {"filesystem.sharedTemp",
     [](const JsonNode& node, Document& into) { into.shared_temp = node.as_boolean(); }},
    {"filesystem.allowGitCommonDir",
     [](const JsonNode& node, Document& into) { into.git_common_directory = node.as_boolean(); }},
    {"filesystem.denyWriteWins",
     [](const JsonNode& node, Document& into) { into.deny_write_wins = node.as_boolean(); }},
    {"filesystem.allowDevices", read_devices},
    {"network", read_section},
    {"network.mode",
     [](const JsonNode& node, Document& into) { into.network_mode = node.as_choice<NetworkMode>(); }},
    {"network.allowedDomains", read_hosts<Effect::allow>},
    {"network.deniedDomains", read_hosts<Effect::deny>},
    {"network.allowLocalPorts", read_local_ports},
    {"network.allowUnixSockets", read_sockets},
    {"network.allowMachLookup", read_services},
    {"network.hosts", read_pinned},
    {"credentials", read_section},
    {"credentials.allowRead", read_login_rules<Access::read>},
    {"credentials.allowWrite", read_login_rules<Access::write>},
    {"credentials.env", read_secret_variables},
    {"commands", read_section},
    {"commands.mode",
     [](const JsonNode& node, Document& into) { into.commands.mode = node.as_choice<CommandMode>(); }},
    {"commands.allow",
     [](const JsonNode& node, Document& into) { into.commands.allow = read_command_rules(node); }},
    {"commands.ask",
     [](const JsonNode& node, Document& into) { into.commands.ask = read_command_rules(node); }},
    {"commands.deny",
     [](const JsonNode& node, Document& into) { into.commands.deny = read_command_rules(node); }},
    {"commands.declared",
     [](const JsonNode& node, Document& into) { into.commands.declared = read_declared_commands(node); }},
    {"commands.unsandboxed",
     [](const JsonNode& node, Document& into) { into.commands.unsandboxed = node.as_choice<Leaving>(); }},
    {"commands.guard",
     [](const JsonNode& node, Document& into) { into.commands.guard.program = node.as_strings(); }},
    {"commands.guardMode",
     [](const JsonNode& node, Document& into) { into.commands.guard.mode = node.as_choice<GuardMode>(); }},
    {"commands.guardTimeout", read_guard_timeout},
    {"actions",
     [](const JsonNode& node, Document& into) { into.commands.actions = read_host_actions(node); }},
    {"undo", read_section},
    {"undo.enabled", [](const JsonNode& node, Document& into) { into.undo.enabled = node.as_boolean(); }},
    {"undo.maxMegabytes",
     [](const JsonNode& node, Document& into) { into.undo.megabytes = node.as_number(1, 1e6); }},
    {"undo.maxDays", [](const JsonNode& node, Document& into) { into.undo.days = node.as_number(0, 365); }},
    {"undo.exclude", read_excluded},
    {"undo.snapshots", [](const JsonNode& node, Document& into) { into.undo.snapshots = node.as_boolean(); }},
    {"limits", read_section},
    {"limits.memoryMegabytes",
     [](const JsonNode& node, Document& into) { into.limits.megabytes = whole_number(node, 16, 1e8); }},
    {"limits.processes",
     [](const JsonNode& node, Document& into) { into.limits.processes = whole_number(node, 1, 1e6); }},
    {"env", read_section},
    {"env.allow", [](const JsonNode& node, Document& into) { into.environment.allow = node.as_strings(); }},
    {"env.deny", read_denied_variables},
    {"env.set", [](const JsonNode& node, Document& into) { into.environment.set = read_variables(node); }},
    {"approvals", read_section},
    {"approvals.mode",
     [](const JsonNode& node, Document& into) { into.approvals.mode = node.as_choice<ApprovalMode>(); }},
    {"approvals.timeout", read_timeout},
    {"approvals.dialog",
     [](const JsonNode& node, Document& into) { into.approvals.dialog = node.as_boolean(); }},
    {"approvals.reviewer",
     [](const JsonNode& node, Document& into) { into.approvals.reviewer = node.as_strings(); }},
    {"observe", [](const JsonNode& node, Document& into) { into.observe = node.as_choice<Observe>(); }},
    {"fallbackBackend", read_fallback},
    {"locked", read_locked},
    {"ignoreViolations", read_ignored},
    {"title", [](const JsonNode& node, Document& into) { into.title = node.as_string(); }, true},
    {"rank", [](const JsonNode& node, Document& into) { into.rank = node.as_choice<Rank>(); }, true},
    {"include", [](const JsonNode& node, Document& into) { into.includes = node.as_strings(); }, true},
    {"env.default",
     [](const JsonNode& node, Document& into) { into.environment.defaults = read_variables(node); }, true},
    {"privateHome", [](const JsonNode& node, Document& into) { into.private_home = node.as_boolean(); },
     true},
    {"agentVariable", [](const JsonNode& node, Document& into) { into.agent.variable = node.as_string(); },
     true},
    {"agentFiles",
     [](const JsonNode& node, Document& into) { into.agent.first_files = read_variables(node); }, true},
});

[[noreturn]] void unknown_key(const JsonNode& node) {
  std::vector<std::string> valid;
  for (const Key& key : keys) {
    if (key.built_in_only) continue;
    if (key.path.substr(key.path.find('.') + 1) == node.key || key.path == node.key) {
      node.fail("unknown key here; it belongs at " + std::string(key.path) +
                ", with one object for each part");
    }
    valid.emplace_back(key.path);
  }
  node.fail("unknown key; the nearest valid one is " + nearest(node.path, valid));
}

void read_section(const JsonNode& node, Document& document) {
  for (const JsonNode& child : node.as_object()) {
    const auto* const key = std::ranges::find(keys, child.path, &Key::path);
    if (key == keys.end() || child.key.find('.') != std::string::npos ||
        (key->built_in_only && document.layer != Layer::profile)) {
      unknown_key(child);
    }
    key->read(child, document);
  }
}

}  // namespace

std::vector<std::string> policy_keys() {
  std::vector<std::string> paths;
  for (const Key& key : keys) {
    if (!key.built_in_only) paths.emplace_back(key.path);
  }
  return paths;
}

Document parse_document(std::string_view bytes, const std::string& file, Layer layer) {
  JsonNode root = parse_json_file(bytes, file);
  if (is_srt_settings(root)) root = parse_json_file(import_srt_settings(root).policy, file + " as imported");
  Document document;
  document.file = file;
  document.layer = layer;
  // First, so that a newer file is told to upgrade and not that its keys are unknown.
  if (const JsonNode* version = root.find("version")) read_version(*version, document);
  try {
    read_section(root, document);
  } catch (const PolicyError&) {
    if (const std::string tool = other_tool_of(root); !tool.empty())
      root.fail("these are settings of " + tool + "; convert them first: sbxctl policy import " +
                shell_word(file));
    throw;
  }
  return document;
}

}  // namespace sbx
