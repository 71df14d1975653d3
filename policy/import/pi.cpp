// The permissions of pi-better-background-tasks: one profile, bare or inside the files that hold it.

#include <array>

#include "policy/catalogue/catalogue.hpp"
#include "policy/import/foreign_rules.hpp"
#include "policy/import/formats.hpp"
#include "policy/text.hpp"

namespace sbx::importing {
namespace {

enum class Level : std::uint8_t { off, read, write, read_write };

constexpr std::array level_names{"off", "read", "write", "read-write"};
constexpr std::array profile_for_outside{"strict", "read-only", "home", "credentials-only"};

/// The objects from the root down to the profile; empty if there is none. Background tasks follow `main`
/// unless they have a profile of their own.
std::vector<const JsonNode*> way_to_profile(const JsonNode& node) {
  if (has_any(node, {"projectFiles", "outsideProject", "storedCredentials"})) return {&node};
  for (const char* key :
       {"piBetterHarness", "sandboxPermissions", "permissions", "background", "main", "subagents"}) {
    const JsonNode* child = node.find(key);
    if (child == nullptr) continue;
    if (std::vector<const JsonNode*> way = way_to_profile(*child); !way.empty()) {
      way.insert(way.begin(), &node);
      return way;
    }
  }
  return {};
}

/// pi requires each row, so there is no default to follow: a missing one gives nothing.
Level level_of(const JsonNode& profile, const std::string& key) {
  const JsonNode* node = profile.find(key);
  if (node == nullptr) return Level::off;
  std::vector<std::string> valid(level_names.begin(), level_names.end());
  if (key == "storedCredentials") std::erase(valid, "write");
  if (std::ranges::find(valid, node->as_string()) == valid.end())
    node->fail("must be one of " + join(valid, ", "));
  return static_cast<Level>(std::ranges::find(level_names, node->string) - level_names.begin());
}

void add_project(Level project, Draft& draft) {
  // A linked work tree's repository lies outside it, where the rules below do not reach.
  if (project != Level::read_write) draft.set_flag("filesystem.allowGitCommonDir", false);
  if (project == Level::off) {
    draft.add("filesystem.denyRead", ".");
  } else if (project == Level::read) {
    draft.add("filesystem.denyWrite", ".");
  } else {
    draft.add("filesystem.allowWrite", ".");
  }
  if (project != Level::write) return;
  draft.add("filesystem.denyDelete", ".");
  draft.add("filesystem.allowDelete", "**/.worktrees/*");
  draft.add("filesystem.allowDelete", "**/*-worktrees/*");
  draft.narrower("projectFiles",
                 "deleting stays refused even if the project itself lies in a place that pi "
                 "treats as disposable, such as /tmp");
}

void note_outside(Level outside, Draft& draft) {
  if (outside == Level::off) {
    draft.wider("outsideProject",
                "the profile strict reads toolchains, and git's and the shell's start-up files");
  } else if (outside == Level::read) {
    draft.remark("outsideProject", "outside the project only TMPDIR is writable; sharedTemp adds /tmp");
  } else if (outside == Level::write) {
    draft.wider("outsideProject",
                "on Linux pi keeps ordinary home folders read-only; the profile home lets commands create "
                "and change files there, though not delete them");
  }
}

/// A guard yields only to a rule that names it, so each credential gets one.
void add_credentials(Level credentials, Level outside, Draft& draft) {
  if (credentials == Level::off) return;
  if (outside == Level::write) {
    draft.remark("storedCredentials", "they stay hidden, as they do in pi when outsideProject is write");
    return;
  }
  for (const std::string& path : catalogue().secrets) {
    // An allow rule with an unset variable would bring a warning each time.
    if (!path.starts_with('$'))
      draft.add(credentials == Level::read ? "filesystem.allowRead" : "filesystem.allowWrite", path);
  }
}

void read_switches(const JsonNode& profile, Draft& draft) {
  const auto is_off = [&](const char* key) {
    const JsonNode* node = profile.find(key);
    return node != nullptr && !node->as_boolean();
  };
  draft.set_text("network.mode", profile.find("network") == nullptr || is_off("network") ? "off" : "open");
  if (is_off("enabled")) draft.narrower("enabled", "the sandbox is off there; sbx always confines");
  if (is_off("shell")) draft.cannot_enforce(*profile.find("shell"), "a command may be a shell");
  if (is_off("commands")) draft.set_text("commands.mode", "off");
}

void note_other_keys(const JsonNode& profile, Draft& draft) {
  const std::vector<std::string> known{"projectFiles", "outsideProject", "storedCredentials",
                                       "network",      "commands",       "enabled",
                                       "shell",        "denyWrite"};
  for (const JsonNode& child : profile.children) {
    if (child.key == "commandTimeoutSeconds") {
      if (child.type != JsonNode::Type::null) draft.cannot_enforce(child, "use `sbxctl run --timeout`");
    } else if (child.key == "processAccess") {
      draft.no_equivalent(child.path, "it governs one of the agent's tools, not commands");
    } else if (std::ranges::find(known, child.key) == known.end()) {
      draft.unknown_key(child, known);
    }
  }
  for (const char* key : {"projectFiles", "outsideProject", "storedCredentials", "network"}) {
    if (profile.find(key) == nullptr) draft.narrower(key, "missing, and taken as off");
  }
}

}  // namespace

bool is_pi(const JsonNode& root) { return !way_to_profile(root).empty(); }

Imported import_pi(const JsonNode& root) {
  const std::vector<const JsonNode*> way = way_to_profile(root);
  const JsonNode& profile = *way.back();
  const Level outside = level_of(profile, "outsideProject");
  Draft draft("pi-better-background-tasks", profile_for_outside.at(static_cast<std::size_t>(outside)));
  if (way.size() > 1) draft.remark(profile.path, "this is the one profile that is imported");
  draft.set_flag("filesystem.denyWriteWins", true);
  add_project(level_of(profile, "projectFiles"), draft);
  note_outside(outside, draft);
  add_credentials(level_of(profile, "storedCredentials"), outside, draft);
  for (const JsonNode* holder : way) {
    if (const JsonNode* denied = holder->find("denyWrite"))
      add_paths(draft, "filesystem.denyWrite", *denied, PathSyntax::literal);
  }
  read_switches(profile, draft);
  note_other_keys(profile, draft);
  return draft.finish();
}

}  // namespace sbx::importing
