// The `sandbox` block of Claude Code's settings, and the permission rules that feed it.

#include <array>

#include "policy/import/formats.hpp"
#include "policy/import/srt.hpp"

namespace sbx::importing {
namespace {

void read_excluded(const JsonNode& node, SrtReader& reader) {
  if (!node.as_strings().empty())
    reader.draft.no_equivalent(node.path, "these commands run in the sandbox like all others");
}

void read_unsandboxed(const JsonNode& node, SrtReader& reader) {
  if (node.as_boolean()) reader.draft.no_equivalent(node.path, "no command leaves the sandbox");
}

void read_auto_allow(const JsonNode& node, SrtReader& reader) {
  if (!node.as_boolean()) reader.draft.cannot_enforce(node, "sbx does not ask before each command");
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
    if (list.key == "deny") {
      for (const JsonNode& rule : list.as_list()) read_denial(rule, draft);
    } else if (list.key == "ask" && !list.as_list().empty()) {
      draft.cannot_enforce(list, "sbx does not ask before what its policy allows");
    } else if ((list.key == "allow" || list.key == "additionalDirectories") && !list.as_list().empty()) {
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
