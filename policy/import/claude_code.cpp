// The `sandbox` block of Claude Code's settings, and the permission rules that feed it.

#include <array>
#include <vector>

#include "policy/commands/command_filter.hpp"
#include "policy/commands/command_keys.hpp"
#include "policy/import/formats.hpp"
#include "policy/import/permission_paths.hpp"
#include "policy/import/request_rules.hpp"
#include "policy/import/srt.hpp"
#include "policy/pasted_text.hpp"
#include "policy/policy_error.hpp"
#include "policy/shell/word.hpp"
#include "policy/text.hpp"

namespace sbx::importing {
namespace {

void read_excluded(const JsonNode& node, SrtReader& reader) {
  if (!node.as_strings().empty())
    reader.draft.no_equivalent(node.path,
                               "these run in the sandbox; declare those that must not, with \"unsandboxed\"");
}

void read_unsandboxed(const JsonNode& node, SrtReader& reader) {
  if (node.as_boolean()) reader.draft.set_text("commands.unsandboxed", "ask");
}

void read_auto_allow(const JsonNode& node, SrtReader& reader) {
  if (!node.as_boolean()) reader.draft.set_text("commands.mode", "escalate");
}

void read_managed_only(const JsonNode& node, SrtReader& reader) {
  if (node.as_boolean()) reader.draft.cannot_enforce(node, "other layers and grants can still allow more");
}

/// An entry of `filesystem.allow`, `ask` or `deny`.
void read_file_entry(const JsonNode& entry, const std::string& list, Draft& draft) {
  const bool is_object = entry.type == JsonNode::Type::object;
  if (is_object)
    entry.only(list == "allow" ? std::vector<std::string>{"path"}
                               : std::vector<std::string>{"path", "access", "reason", "yesLasts"});
  const JsonNode* access = entry.find("access");
  if (access != nullptr && access->as_string() != "write") access->not_one_of({"write"});
  const char* denial = access != nullptr ? "filesystem.denyWrite" : "filesystem.denyRead";
  for (const std::string& path :
       is_object ? one_or_more(entry.require("path")) : std::vector{entry.as_string()})
    add_path(draft, list == "allow" ? "filesystem.allowWrite" : denial, entry, path, PathSyntax::globs);
}

constexpr const char* asked_files = "these paths are denied; `sbxctl allow` opens one";

void read_file_list(const JsonNode& node, SrtReader& reader) {
  for (const JsonNode& entry : node.as_list()) read_file_entry(entry, node.key, reader.draft);
  if (node.key == "ask" && !node.children.empty()) reader.draft.narrower(node.path, asked_files);
}

void read_switch_without_effect(const JsonNode& node, SrtReader&) { static_cast<void>(node.as_boolean()); }

constexpr auto claude_keys = std::to_array<SrtKey>({
    {"enabled", read_enabled},
    // sbx never runs a command without its sandbox, whichever way this is set.
    {"failIfUnavailable", read_switch_without_effect},
    {"allowManagedExcludedCommandsOnly", read_switch_without_effect},
    {"allowNewRepositories", drop_allowance},
    {"enabledPlatforms", drop_mechanism},
    {"limits", drop_mechanism},
    {"credentials.preset", drop_mechanism},
    {"filesystem.allow", read_file_list},
    {"filesystem.ask", read_file_list},
    {"filesystem.deny", read_file_list},
    {"network.allow", read_requests<RequestRules::Ruling::allow>},
    {"network.ask", read_requests<RequestRules::Ruling::ask>},
    {"network.deny", read_requests<RequestRules::Ruling::deny>},
    {"network.covers", drop_mechanism},
    {"network.trustGitOverSsh", drop_mechanism},
    {"autoAllowBashIfSandboxed", read_auto_allow},
    {"excludedCommands", read_excluded},
    {"allowUnsandboxedCommands", read_unsandboxed},
    {"network.allowManagedDomainsOnly", read_managed_only},
    {"filesystem.allowManagedReadPathsOnly", read_managed_only},
});

/// `Tool` or `Tool(argument)`.
struct PermissionRule {
  explicit PermissionRule(const JsonNode& node) {
    const std::string text(trim(with_plain_spaces(node.as_string())));
    const std::size_t open = text.find('(');
    tool = trim(text.substr(0, open));
    if (open == std::string::npos) return;
    if (!text.ends_with(')')) node.fail("the rule lacks its closing bracket");
    argument = trim(text.substr(open + 1, text.size() - open - 2));
  }

  std::string tool;
  std::string argument;
};

/// Throws a PolicyError unless it means the same here.
std::string command_rule(std::string text, bool restricts) {
  if (text.empty()) text = "*";
  if (text.ends_with(":*") && !restricts) text[text.size() - 2] = ' ';
  return (restricts ? parse_restriction(text, "") : CommandRule::parse(text, "")).text;
}

void read_allowances(const JsonNode& list, Draft& draft) {
  bool left_out = false;
  for (const JsonNode& node : list.as_list()) {
    static_cast<void>(node.as_string());
    try {
      const PermissionRule rule(node);
      rule.tool == "Bash" ? draft.add("commands.allow", command_rule(rule.argument, false))
                          : static_cast<void>(left_out = true);
    } catch (const PolicyError&) {
      left_out = true;
    }
  }
  if (left_out)
    draft.narrower(list.path, "left out; add the folders to allowWrite and the hosts to allowedDomains");
}

/// `permissions.ask` or `permissions.deny`.
void read_restrictions(const JsonNode& list, SrtReader& reader) {
  constexpr std::string_view domain = "domain:";
  Draft& draft = reader.draft;
  const bool asks = list.key == "ask";
  PermissionPaths unreadable;
  PermissionPaths unwritable;
  for (const JsonNode& node : list.as_list()) {
    const auto [tool, argument] = PermissionRule(node);
    const std::string name = lower_case(tool);
    if (name == "bash") {
      try {
        draft.add("commands." + list.key, command_rule(argument, true));
      } catch (const PolicyError& error) {
        draft.cannot_enforce(node, error.what());
      }
    } else if (!argument.empty() && is_among(name, "read edit write multiedit")) {
      (name == "read" ? unreadable : unwritable).read(node, argument, draft);
      if (asks) draft.narrower(node.path, asked_files);
    } else if (name == "webfetch" && argument.starts_with(domain)) {
      reader.requests.restrict(node, std::string(trim(argument.substr(domain.size()))),
                               asks ? RequestRules::Ruling::ask : RequestRules::Ruling::deny, draft);
    } else {
      draft.no_equivalent(node.path, node.string + " governs one of the agent's tools, not commands");
    }
  }
  unreadable.add_to(draft, "filesystem.denyRead");
  unwritable.add_to(draft, "filesystem.denyWrite");
}

bool is_on(const JsonNode& root, std::string_view key) {
  const JsonNode* node = find_in(root, "permissions", key);
  return node != nullptr && node->as_boolean();
}

void read_permissions(const JsonNode& permissions, SrtReader& reader) {
  for (const JsonNode& list : permissions.as_object()) {
    if (list.key == "deny" || list.key == "ask") {
      read_restrictions(list, reader);
    } else if (list.key == "allow" || list.key == "additionalDirectories") {
      read_allowances(list, reader.draft);
    } else if (list.key == "workingDirectoriesExclude") {
      add_paths(reader.draft, "filesystem.denyRead", list, PathSyntax::literal);
    } else if (list.type == JsonNode::Type::object ||
               is_among(lower_case(trim(list.key)), "deny ask denied")) {
      // Claude Code has many switches here, but these look like rules.
      reader.draft.unknown_key(list, {"allow", "ask", "deny"});
    }
  }
}

}  // namespace

bool is_claude_code(const JsonNode& root) {
  const JsonNode* sandbox = root.find("sandbox");
  if (sandbox != nullptr) return sandbox->type == JsonNode::Type::object;
  return root.find("permissions") != nullptr &&
         has_any(root.require("permissions"), {"allow", "ask", "deny"});
}

Imported import_claude_code(const JsonNode& root) {
  const bool hides_outside = is_on(root, "blockReadsOutsideWorkingDirectories");
  SrtReader reader{Draft("Claude Code", hides_outside ? "strict" : "read-only"), PathSyntax::globs,
                   claude_keys};
  Draft& draft = reader.draft;
  draft.add("filesystem.allowWrite", ".");
  JsonNode no_settings;
  no_settings.type = JsonNode::Type::object;
  reader.read(root.find("sandbox") != nullptr ? root.require("sandbox") : no_settings);
  if (const JsonNode* permissions = root.find("permissions")) read_permissions(*permissions, reader);
  if (is_on(root, "denyInsteadOfPrompting")) draft.set_text("approvals.mode", "non-interactive");
  if (find_in(root, "sandbox", "autoAllowBashIfSandboxed") == nullptr)
    draft.wider("commands",
                "those that no rule names run unasked; commands.mode \"escalate\" asks about them");
  draft.wider("other files",
              "Claude Code adds the rules of its other settings files, and in the user's own it starts "
              "relative paths at ~/.claude; this is one file alone, read as a project's");
  draft.remark("extends", "\"workspace\" adds /tmp, the caches and a linked work tree's git directories");
  return reader.finish();
}

}  // namespace sbx::importing
