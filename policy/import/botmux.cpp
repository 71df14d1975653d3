// One bot of botmux's bots.json. The file also holds the bots' secrets, so only the sandbox's keys are read.

#include "policy/import/foreign_rules.hpp"
#include "policy/import/formats.hpp"
#include "policy/text.hpp"

namespace sbx::importing {
namespace {

enum class Mode : std::uint8_t { off, allowlist, scratch };

const std::vector<std::string>& known_keys() {
  static const std::vector<std::string> keys{
      "sandbox",          "readIsolation",      "sandboxPaths",   "sandboxReadonlyPaths", "sandboxHidePaths",
      "scratchDenyPaths", "readDenyExtraPaths", "sandboxNetwork", "sandboxNetworkPolicy"};
  return keys;
}

bool has_sandbox_keys(const JsonNode& bot) {
  return std::ranges::any_of(known_keys(), [&](const std::string& key) { return bot.find(key) != nullptr; });
}

Mode mode_of(const JsonNode& bot) {
  const JsonNode* sandbox = bot.find("sandbox");
  const JsonNode* former = bot.find("readIsolation");
  const Mode otherwise = former != nullptr && former->as_boolean() ? Mode::allowlist : Mode::off;
  if (sandbox == nullptr) return otherwise;
  if (sandbox->type != JsonNode::Type::string) return sandbox->as_boolean() ? Mode::allowlist : otherwise;
  if (sandbox->string == "oncall") return Mode::allowlist;
  if (sandbox->string == "scratch") return Mode::scratch;
  if (sandbox->string != "off") sandbox->fail(R"(must be true, false, "off", "oncall" or "scratch")");
  return otherwise;
}

/// Merging several bots would give each the others' access.
const JsonNode& only_bot(const JsonNode& root) {
  if (root.children.size() == 1) return root.children.front();
  std::vector<std::string> places;
  const JsonNode* found = nullptr;
  for (const JsonNode& bot : root.children) {
    if (mode_of(bot) == Mode::off) continue;
    places.push_back(bot.path);
    found = &bot;
  }
  if (places.size() == 1) return *found;
  root.fail(
      (places.empty() ? "no bot has its sandbox on" : "the bots " + join(places, ", ") + " have a sandbox") +
      "; import one bot, as in `jq '.[0]' FILE | sbxctl policy import /dev/stdin`");
}

void read_denied(const JsonNode* list, Draft& draft) {
  if (list != nullptr) add_paths(draft, "filesystem.denyRead", *list, PathSyntax::literal);
}

void read_allowed(const JsonNode* list, const std::string& setting, Draft& draft) {
  if (list == nullptr) return;
  for (const JsonNode& item : list->as_list()) {
    if (!item.as_string().starts_with('/') && !item.string.starts_with('~'))
      draft.wider(item.path, "sbx starts this relative path at the workspace, and botmux may not");
    add_path(draft, setting, item, item.string, PathSyntax::literal);
  }
}

/// `allowRead` takes nothing away, and a read-only path may lie inside a writable one.
void read_read_only(const JsonNode* list, Draft& draft) {
  read_allowed(list, "filesystem.allowRead", draft);
  if (list != nullptr) add_paths(draft, "filesystem.denyWrite", *list, PathSyntax::literal);
}

void read_tiers(const JsonNode& paths, Draft& draft) {
  const std::vector<std::string> tiers{"readWrite", "readOnly", "deny"};
  for (const JsonNode& tier : paths.as_object()) {
    if (std::ranges::find(tiers, tier.key) == tiers.end()) draft.unknown_key(tier, tiers);
  }
  read_allowed(paths.find("readWrite"), "filesystem.allowWrite", draft);
  read_read_only(paths.find("readOnly"), draft);
  read_denied(paths.find("deny"), draft);
}

void read_paths(const JsonNode& bot, Draft& draft) {
  // The profile's own allow would be cancelled by a deny above the workspace, where botmux lets depth decide.
  draft.add("filesystem.allowWrite", ".");
  draft.wider("built-in paths",
              "the profile strict has its own list of system and toolchain folders, and sbx also applies "
              "rules for paths that do not exist yet; see `sbxctl policy show`");
  if (const JsonNode* paths = bot.find("sandboxPaths")) {
    read_tiers(*paths, draft);
    for (const char* key : {"sandboxReadonlyPaths", "sandboxHidePaths", "readDenyExtraPaths"}) {
      if (const JsonNode* older = bot.find(key)) draft.remark(older->path, "sandboxPaths replaces it");
    }
    return;
  }
  read_read_only(bot.find("sandboxReadonlyPaths"), draft);
  read_denied(bot.find("sandboxHidePaths"), draft);
  read_denied(bot.find("readDenyExtraPaths"), draft);
}

void read_scratch(const JsonNode& bot, Draft& draft) {
  draft.no_equivalent("sandbox", "scratch throws writes away; sbx refuses them instead");
  draft.add("filesystem.denyRead", "~/.botmux");
  read_denied(find_in(bot, "sandboxPaths", "deny"), draft);
  for (const char* key : {"scratchDenyPaths", "sandboxHidePaths", "readDenyExtraPaths"})
    read_denied(bot.find(key), draft);
}

void read_network(const JsonNode& bot, Draft& draft) {
  const JsonNode* network = bot.find("sandboxNetwork");
  const JsonNode* filter = bot.find("sandboxNetworkPolicy");
  const bool open = (network == nullptr || network->as_boolean()) && filter == nullptr;
  draft.set_text("network.mode", open ? "open" : "off");
  if (filter != nullptr)
    draft.no_equivalent(filter->path, "the network is off instead; name hosts in network.allowedDomains");
}

}  // namespace

bool is_botmux(const JsonNode& root) {
  if (root.type == JsonNode::Type::list) return std::ranges::any_of(root.children, has_sandbox_keys);
  return has_sandbox_keys(root);
}

Imported import_botmux(const JsonNode& root) {
  const JsonNode& bot = root.type == JsonNode::Type::list ? only_bot(root) : root;
  const Mode mode = mode_of(bot);
  Draft draft("botmux", mode == Mode::scratch ? "read-only" : "strict");
  if (mode == Mode::off) draft.narrower("sandbox", "the sandbox is off there; sbx always confines");
  mode == Mode::scratch ? read_scratch(bot, draft) : read_paths(bot, draft);
  read_network(bot, draft);
  draft.wider("botmux's secrets", "sbx has no guard of its own for ~/.botmux and ~/.lark-cli; open neither");
  for (const JsonNode& child : bot.as_object()) {
    if (child.key.starts_with("sandbox") && std::ranges::find(known_keys(), child.key) == known_keys().end())
      draft.unknown_key(child, known_keys());
  }
  return draft.finish();
}

}  // namespace sbx::importing
