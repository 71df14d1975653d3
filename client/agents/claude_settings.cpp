#include <algorithm>
#include <boost/json/parse.hpp>
#include <cstdlib>

#include "client/agents/agent_setup.hpp"
#include "client/agents/claude_files.hpp"
#include "client/authoring/json_text.hpp"
#include "platform/posix/host_disk.hpp"
#include "policy/json/json_node.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx::ctl {
namespace {

constexpr std::string_view hook_words = " hook claude";
/// Claude Code lets a call go ahead after any other failure, such as 127 for a missing program, or a crash.
constexpr std::string_view blocking = " || exit 2";
constexpr std::string_view empty_settings = "{\n}\n";
/// How many steps lead from the root to a group, and to one of its hooks.
constexpr std::size_t group_level = 3;
constexpr std::size_t entry_level = 5;

std::string matcher() { return "Bash|Monitor|PowerShell|" + file_tool_names(); }

/// One of our hooks in the settings.
struct Hook {
  std::vector<std::size_t> way;  ///< From the root: the place of each entry among its container's.
  JsonNode group;
  JsonNode entry;
  std::string start;    ///< Its command up to the program's end.
  std::string options;  ///< What the user has added, with a blank before it.
};

std::string text_of(const JsonNode& object, std::string_view key) {
  const JsonNode* node = object.find(key);
  return node == nullptr ? "" : node->string;
}

std::size_t place_in(const JsonNode& container, const JsonNode& entry) {
  return static_cast<std::size_t>(&entry - container.children.data());
}

/// Nothing unless the command is our hook.
std::optional<std::string> options_of(std::string_view command) {
  const std::size_t at = command.find(hook_words);
  const std::string_view program = command.substr(0, at);
  if (at == std::string_view::npos ||
      !(program.ends_with("sbxctl") || program.ends_with("sbxctl'") || program.ends_with("sbxctl\"")))
    return std::nullopt;
  if (command.ends_with(blocking)) command.remove_suffix(blocking.size());
  return std::string(command.substr(at + hook_words.size()));
}

std::vector<Hook> find_hooks(const JsonNode& root) {
  static_cast<void>(root.as_object());
  const JsonNode* events = root.find("hooks");
  const JsonNode* groups =
      events == nullptr || events->as_object().empty() ? nullptr : events->find("PreToolUse");
  std::vector<Hook> found;
  if (groups == nullptr) return found;
  for (const JsonNode& group : groups->as_list()) {
    const JsonNode& hooks = group.require("hooks");
    for (const JsonNode& hook : hooks.as_list()) {
      const std::string command = text_of(hook, "command");
      if (const auto options = options_of(command))
        found.push_back({{place_in(root, *events), place_in(*events, *groups), place_in(*groups, group),
                          place_in(group, hooks), place_in(hooks, hook)},
                         group,
                         hook,
                         command.substr(0, command.find(hook_words)),
                         *options});
    }
  }
  return found;
}

/// Also takes the containers that held nothing else.
std::string without(const std::string& settings, const Hook& hook) {
  const JsonText text(settings);
  std::size_t container = text.root();
  std::pair doomed{container, hook.way.front()};
  for (std::size_t level = 0; level < hook.way.size(); ++level) {
    const std::vector<JsonText::Entry> entries = text.entries(container);
    // A group's matcher is nothing without its hooks.
    if (entries.size() > 1 && level != group_level) doomed = {container, hook.way[level]};
    container = entries.at(hook.way[level]).value;
  }
  return text.without(doomed.first, doomed.second);
}

std::string with_hook(const std::string& settings, const JsonText::Entries& members) {
  const auto hook = JsonText::member("", "{}", members);
  const auto group = JsonText::member(
      "", "{}", {{R"("matcher": )" + json_string(matcher())}, JsonText::member("hooks", "[]", {hook})});
  const auto event = JsonText::member("PreToolUse", "[]", {group});
  const JsonText text(settings);
  const auto events = text.find(text.root(), "hooks");
  if (!events) return text.with(text.root(), JsonText::member("hooks", "{}", {event}));
  const auto groups = text.find(*events, "PreToolUse");
  return groups ? text.with(*groups, group) : text.with(*events, event);
}

/// What comes before the program in the hook's command, such as `NAME=VALUE `.
std::string prefix_of(const Hook& hook) {
  const std::string& start = hook.start;
  std::size_t program = 0;
  std::string awaited;  // The closing quotes and brackets, the innermost last.
  for (std::size_t at = 0; at < start.size(); ++at) {
    const char letter = start[at];
    if (awaited.ends_with(letter)) {
      awaited.pop_back();
    } else if (awaited.ends_with('\'')) {
      continue;
    } else if (letter == '\\') {
      ++at;
    } else if (start.compare(at, 2, "$(") == 0) {
      awaited += ')';
    } else if (letter == '"' || letter == '`' || (letter == '\'' && !awaited.ends_with('"'))) {
      awaited += letter;
    } else if (awaited.empty() && contains(std::string_view(" \t\n;&|"), letter)) {
      program = at + 1;
    }
  }
  if (!awaited.empty()) hook.entry.fail("calls sbxctl inside quotes; call it directly, then run this again");
  return start.substr(0, program);
}

std::size_t container_at(const JsonText& text, const Hook& hook, std::size_t level) {
  std::size_t container = text.root();
  for (std::size_t step = 0; step < level; ++step)
    container = text.entries(container).at(hook.way[step]).value;
  return container;
}

/// Sets one string of the hook's group or entry.
std::string with_string(const std::string& settings, const Hook& hook, std::size_t level,
                        const std::string& key, const std::string& value) {
  const JsonNode& object = level == group_level ? hook.group : hook.entry;
  const JsonNode* old = object.find(key);
  const JsonText text(settings);
  const std::size_t container = container_at(text, hook, level);
  if (old == nullptr) return text.with(container, {json_string(key) + ": " + json_string(value)});
  return old->string == value ? settings
                              : text.replaced(container, place_in(object, *old), json_string(value));
}

/// Has the hook called for all of our tools. A matcher that the user's own hooks share stays theirs.
std::string with_matcher(const std::string& settings, const Hook& hook) {
  const std::string present = text_of(hook.group, "matcher");
  const auto tools = split(present, '|');
  const auto is_matched = [&](const std::string& tool) { return contains(tools, tool); };
  if (present.empty() || present == "*" || std::ranges::all_of(split(matcher(), '|'), is_matched))
    return settings;
  if (hook.group.require("hooks").children.size() == 1)
    return with_string(settings, hook, group_level, "matcher", matcher());
  const JsonText text(settings);
  JsonText::Entries members;
  for (const JsonText::Entry& member : text.entries(container_at(text, hook, entry_level)))
    members.push_back({settings.substr(member.begin, member.end - member.begin)});
  return with_hook(without(settings, hook), members);
}

std::string changed(std::string settings, const std::string& file, const SetupRequest& request) {
  const auto ours = [&] { return find_hooks(parse_json_file(settings, file)); };
  while (ours().size() > (request.removes ? 0U : 1U)) settings = without(settings, ours().back());
  if (request.removes) return settings;
  const auto command = [&](const std::string& prefix, const std::string& options) {
    return prefix + shell_word(request.sbxctl).append(hook_words).append(options).append(blocking);
  };
  if (ours().empty())
    return with_hook(
        settings,
        {{R"("type": "command")"}, {R"("command": )" + json_string(command("", ""))}, {R"("timeout": 600)"}});
  const Hook old = ours().front();
  settings = with_string(settings, old, entry_level, "command", command(prefix_of(old), old.options));
  settings = with_string(settings, ours().front(), entry_level, "type", "command");
  return with_matcher(settings, ours().front());
}

/// How long the hook may wait before it blocks the call.
double patience_of(const Hook& hook) {
  constexpr std::string_view option = " --timeout";
  const std::size_t at = hook.options.find(option);
  if (at == std::string::npos) return claude_hook_seconds;
  const std::size_t number = hook.options.find_first_not_of(" ='\"", at + option.size());
  return number == std::string::npos ? claude_hook_seconds : std::strtod(&hook.options[number], nullptr);
}

/// The user's keys in our entry that let a call go past it.
std::vector<std::string> obstacles_in(const Hook& hook) {
  std::vector<std::string> obstacles;
  for (const JsonNode& key : hook.entry.children) {
    if (key.key == "timeout" && key.number <= patience_of(hook))
      obstacles.push_back(key.place() +
                          ": after this timeout a call goes ahead unchecked; raise it, or give " +
                          "the hook a lower --timeout");
    if (key.key == "if" || (key.key.starts_with("async") && key.boolean))
      obstacles.push_back(key.place() + ": " + key.key + " lets calls go past the hook; remove it");
  }
  return obstacles;
}

std::vector<std::string> obstacles_in(std::string_view settings, const std::string& file) {
  if (settings.starts_with(byte_order_mark)) settings.remove_prefix(byte_order_mark.size());
  boost::system::error_code failure;
  static_cast<void>(boost::json::parse(settings, failure));
  if (failure)
    return {"Claude Code ignores all of " + file +
            " while it has a comment or a trailing comma; remove those"};
  const JsonNode root = parse_json_file(settings, file);
  const JsonNode* disabled = root.find("disableAllHooks");
  if (disabled != nullptr && disabled->boolean)
    return {disabled->place() + ": disableAllHooks turns the hook off; remove it"};
  return obstacles_in(find_hooks(root).at(0));
}

}  // namespace

SetupPlan plan_claude(const SetupRequest& request) {
  const std::string file = child_path(request.folder, "settings.json");
  const auto before = read_configuration(file);
  const std::string settings = before && !trim(*before).empty() ? *before : std::string(empty_settings);
  const std::string after = changed(settings, file, request);
  if (request.removes) {
    if (after == settings) return {};
    const bool is_spent = after == empty_settings && !host_disk().link_target(file);
    const bool is_allowed = after.find(" run --workspace *)") != std::string::npos;
    return {
        .changes = {{file, before, is_spent ? std::nullopt : std::optional(after)}},
        .advice = is_allowed
                      ? "Also remove sbxctl from permissions.allow, or the model can choose its own sandbox."
                      : ""};
  }
  return {{{file, before, after}},
          obstacles_in(after, file),
          "Claude Code will now ask about every command. To have it ask only as before, add these to its "
          "permissions.allow: " +
              json_string("Bash(" + shell_word(request.sbxctl) + " run --workspace *)") +
              R"x(, "Bash(builtin exit)")x"};
}

}  // namespace sbx::ctl
