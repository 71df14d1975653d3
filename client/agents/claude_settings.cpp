#include <algorithm>
#include <boost/json/parse.hpp>

#include "client/agents/agent_setup.hpp"
#include "client/agents/claude_files.hpp"
#include "client/authoring/json_text.hpp"
#include "platform/posix/host_disk.hpp"
#include "policy/json_node.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx::ctl {
namespace {

constexpr std::string_view hook_words = " hook claude";
/// Claude Code lets a call go ahead after any other failure, such as 127 for a missing program, or a crash.
constexpr std::string_view blocking = " || exit 2";
constexpr std::string_view empty_settings = "{\n}\n";
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

std::string matcher() { return "Bash|Monitor|PowerShell|" + file_tool_names(); }

/// One of our hooks in the settings.
struct Hook {
  std::vector<std::size_t> way;  ///< From the root: the place of each entry among its container's.
  std::string matcher;
  std::string command;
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
                         text_of(group, "matcher"),
                         command,
                         *options});
    }
  }
  return found;
}

/// Also takes the containers that held nothing else.
std::string without(const std::string& settings, const Hook& hook) {
  constexpr std::size_t group_level = 3;  // A group's matcher is nothing without its hooks.
  const JsonText text(settings);
  std::size_t container = text.root();
  std::pair doomed{container, hook.way.front()};
  for (std::size_t level = 0; level < hook.way.size(); ++level) {
    const std::vector<JsonText::Entry> entries = text.entries(container);
    if (entries.size() > 1 && level != group_level) doomed = {container, hook.way[level]};
    container = entries.at(hook.way[level]).value;
  }
  return text.without(doomed.first, doomed.second);
}

std::string with_hook(const std::string& settings, const std::string& command) {
  const auto hook = JsonText::member(
      "", "{}", {{R"("type": "command")"}, {R"("command": )" + json_string(command)}, {R"("timeout": 600)"}});
  const auto group = JsonText::member(
      "", "{}", {{R"("matcher": )" + json_string(matcher())}, JsonText::member("hooks", "[]", {hook})});
  const auto event = JsonText::member("PreToolUse", "[]", {group});
  const JsonText text(settings);
  const auto events = text.find(text.root(), "hooks");
  if (!events) return text.with(text.root(), JsonText::member("hooks", "{}", {event}));
  const auto groups = text.find(*events, "PreToolUse");
  return groups ? text.with(*groups, group) : text.with(*events, event);
}

std::string changed(std::string settings, const std::string& file, const SetupRequest& request) {
  const auto ours = [&] { return find_hooks(parse_json_file(settings, file)); };
  std::vector<Hook> hooks = ours();
  const std::string command = shell_word(request.sbxctl)
                                  .append(hook_words)
                                  .append(hooks.empty() ? "" : hooks[0].options)
                                  .append(blocking);
  if (!request.removes && hooks.size() == 1 && hooks[0].command == command && hooks[0].matcher == matcher())
    return settings;
  for (; !hooks.empty(); hooks = ours()) settings = without(settings, hooks.front());
  return request.removes ? settings : with_hook(settings, command);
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
  return {};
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
