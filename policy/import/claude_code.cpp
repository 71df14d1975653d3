// The `sandbox` block of Claude Code's settings, and the permission rules that feed it.

#include <array>

#include "policy/commands/command_filter.hpp"
#include "policy/import/formats.hpp"
#include "policy/import/srt.hpp"
#include "policy/policy_error.hpp"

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

constexpr auto claude_keys = std::to_array<SrtKey>({
    {"enabled", read_enabled},
    // sbx never runs a command without its sandbox, whichever way this is set.
    {"failIfUnavailable", [](const JsonNode& node, SrtReader&) { static_cast<void>(node.as_boolean()); }},
    {"autoAllowBashIfSandboxed", read_auto_allow},
    {"excludedCommands", read_excluded},
    {"allowUnsandboxedCommands", read_unsandboxed},
    {"network.allowManagedDomainsOnly", read_managed_only},
    {"filesystem.allowManagedReadPathsOnly", read_managed_only},
});

/// Unlike the sandbox block, permission rules spell the root `//`, and match a bare name at any depth.
std::string permission_path(const std::string& path) {
  if (path.starts_with("//") || path.starts_with('~')) return path;
  if (path.starts_with('/')) return "." + path;
  return path.find('/') >= path.size() - 1 ? "**/" + path : path;
}

/// Returns whether it was a rule on commands, as in `Bash(git push:*)`, that means the same here.
bool read_command_rule(const JsonNode& rule, const std::string& list, Draft& draft) {
  constexpr std::string_view tool = "Bash(";
  std::string text = rule.as_string() == "Bash" ? "Bash(*)" : rule.string;
  if (!text.starts_with(tool) || !text.ends_with(')')) return false;
  text = text.substr(tool.size(), text.size() - tool.size() - 1);
  if (text.ends_with(":*")) text[text.size() - 2] = ' ';
  try {
    draft.add("commands." + list, CommandRule::parse(text, "").text);
  } catch (const PolicyError&) {
    return false;
  }
  return true;
}

void read_denial(const JsonNode& rule, Draft& draft) {
  const std::string& text = rule.as_string();
  const std::size_t open = text.ends_with(')') ? text.find('(') : std::string::npos;
  const std::string tool = text.substr(0, open);
  const std::string argument = open == std::string::npos ? "" : text.substr(open + 1, text.size() - open - 2);
  constexpr std::string_view domain = "domain:";
  if ((tool == "Read" || tool == "Edit") && !argument.empty()) {
    add_path(draft, tool == "Read" ? "filesystem.denyRead" : "filesystem.denyWrite", rule,
             permission_path(argument), PathSyntax::globs);
  } else if (tool == "WebFetch" && argument.starts_with(domain)) {
    add_host(draft, "network.deniedDomains", rule, argument.substr(domain.size()));
  } else {
    draft.cannot_enforce(rule, text + " is a rule for the agent's tools");
  }
}

void read_permissions(const JsonNode& permissions, Draft& draft) {
  for (const JsonNode& list : permissions.as_object()) {
    if (list.key != "deny" && list.key != "ask" && list.key != "allow" && list.key != "additionalDirectories")
      continue;
    bool left_out = false;
    for (const JsonNode& rule : list.as_list()) {
      if (list.key != "additionalDirectories" && read_command_rule(rule, list.key, draft)) continue;
      list.key == "deny" ? read_denial(rule, draft) : static_cast<void>(left_out = true);
    }
    if (left_out && list.key == "ask") {
      draft.cannot_enforce(list, "sbx does not ask before a file or host that its policy allows");
    } else if (left_out) {
      draft.narrower(list.path, "left out; add the folders to allowWrite and the hosts to allowedDomains");
    }
  }
}

}  // namespace

bool is_claude_code(const JsonNode& root) {
  const JsonNode* sandbox = root.find("sandbox");
  return sandbox != nullptr && sandbox->type == JsonNode::Type::object;
}

Imported import_claude_code(const JsonNode& root) {
  SrtReader reader{Draft("Claude Code", "read-only"), PathSyntax::globs, claude_keys};
  Draft& draft = reader.draft;
  draft.add("filesystem.allowWrite", ".");
  reader.read(*root.find("sandbox"));
  if (const JsonNode* permissions = root.find("permissions")) read_permissions(*permissions, draft);
  draft.wider("other files",
              "Claude Code adds the rules of its other settings files, and in the user's own it starts "
              "relative paths at ~/.claude; this is one file alone, read as a project's");
  draft.remark("extends", "\"workspace\" adds /tmp, the caches and a linked work tree's git directories");
  return draft.finish();
}

}  // namespace sbx::importing
