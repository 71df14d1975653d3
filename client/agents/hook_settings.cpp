// Puts sbx's hooks into an agent's JSON settings, and takes them out, leaving every other byte.
#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "client/agents/agent.hpp"
#include "client/agents/agent_setup.hpp"
#include "client/authoring/json_text.hpp"
#include "platform/posix/host_disk.hpp"
#include "policy/json/json_node.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx::ctl {

namespace {

/// Agents let a call go ahead after any other failure, such as 127 for a missing program, or a crash.
constexpr std::string_view blocking = " || exit 2";
/// How many steps lead from the root to a group of hooks with a matcher.
constexpr std::size_t group_level = 3;

/// One of our hooks in the settings.
struct Hook {
  std::vector<std::size_t> way;  ///< From the root: the place of each entry among its container's.
  JsonNode group;                ///< The entry itself, for an agent without groups.
  JsonNode entry;
  std::string start;    ///< Its command up to the program's end.
  std::string options;  ///< What follows the agent's name, with a blank before it.
};

std::string text_of(const JsonNode& object, std::string_view key) {
  const JsonNode* node = object.find(key);
  return node == nullptr ? "" : node->string;
}

std::size_t place_in(const JsonNode& container, const JsonNode& entry) {
  return static_cast<std::size_t>(&entry - container.children.data());
}

/// Also takes the containers that held nothing else.
std::string without(const std::string& settings, const std::vector<std::size_t>& way) {
  const JsonText text(settings);
  std::size_t container = text.root();
  std::pair doomed{container, way.front()};
  for (std::size_t level = 0; level < way.size(); ++level) {
    const std::vector<JsonText::Entry> entries = text.entries(container);
    // A group's matcher is nothing without its hooks.
    if (entries.size() > 1 && level != group_level) doomed = {container, way[level]};
    container = entries.at(way[level]).value;
  }
  return text.without(doomed.first, doomed.second);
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
  const JsonNode& object = level < hook.way.size() ? hook.group : hook.entry;
  const JsonNode* old = object.find(key);
  const JsonText text(settings);
  const std::size_t container = container_at(text, hook, level);
  if (old == nullptr) return text.with(container, {json_string(key) + ": " + json_string(value)});
  return old->string == value ? settings
                              : text.replaced(container, place_in(object, *old), json_string(value));
}

/// How long the hook may wait before it blocks the call.
double patience_of(const Hook& hook) {
  constexpr std::string_view option = " --timeout";
  const std::size_t at = hook.options.find(option);
  if (at == std::string::npos) return hook_seconds;
  const std::size_t number = hook.options.find_first_not_of(" ='\"", at + option.size());
  return number == std::string::npos ? hook_seconds : std::strtod(&hook.options[number], nullptr);
}

/// The text of one agent's file of hooks. An event has sbx's name here, such as `before`.
class HookFile {
 public:
  HookFile(const Agent& agent, const SetupRequest& request, std::string file, std::string text)
      : agent_(agent), request_(request), file_(std::move(file)), text_(std::move(text)) {}

  [[nodiscard]] const std::string& text() const { return text_; }

  void install() {
    const std::vector<std::string> outside = hooks_.texts("outside");
    // The user's additions to the hook that decides hold for the others too.
    const std::vector<Hook> deciding = request_.is_inside ? std::vector<Hook>() : ours("before");
    const std::string start = (deciding.empty() ? "" : prefix_of(deciding.front())) +
                              shell_word(request_.sbxctl) + words() +
                              (deciding.empty() ? "" : deciding.front().options);
    for (const auto& member : hooks_.object("events").raw()) {
      const std::string event(member.key());
      const bool is_wanted = request_.is_inside ? event != "before" : contains(outside, event);
      keep_at_most(event, is_wanted ? 1 : 0);
      if (!is_wanted) continue;
      const std::string ending = (request_.is_inside ? " --inside --event " : " --event ") + event;
      renew(event, start + (event == "before" ? std::string(blocking) : ending));
    }
  }

  void remove() {
    for (const auto& member : hooks_.object("events").raw()) keep_at_most(std::string(member.key()), 0);
  }

  /// Has the agent start its commands through the script, unless the user has a prefix of their own.
  void set_shell_prefix(const std::optional<std::string>& script) {
    const std::string name = hooks_.text("shellPrefix");
    const JsonNode root = parse_json_file(text_, file_);
    const JsonNode* exported = root.find("env");
    const JsonNode* present =
        exported == nullptr || exported->as_object().empty() ? nullptr : exported->find(name);
    if (present != nullptr && (present->string == script || base_name(present->string) != shell_prefix_name))
      return;
    if (present != nullptr)
      text_ = without(text_, {place_in(root, *exported), place_in(*exported, *present)});
    if (!script) return;
    const JsonText text(text_);
    const JsonText::Lines member{json_string(name) + ": " + json_string(*script)};
    const auto holder = text.find(text.root(), "env");
    text_ =
        holder ? text.with(*holder, member) : text.with(text.root(), JsonText::member("env", "{}", {member}));
  }

  [[nodiscard]] std::vector<std::string> obstacles() const {
    std::string_view bare = text_;
    if (bare.starts_with(byte_order_mark)) bare.remove_prefix(byte_order_mark.size());
    boost::system::error_code failure;
    static_cast<void>(json::parse(bare, failure));
    if (failure && hooks_.flag("strictJson"))
      return {agent_.title() + " ignores all of " + file_ +
              " while it has a comment or a trailing comma; remove those"};
    const json::object settings = parse_settings(text_, file_);
    for (const auto& [key, bad] : {std::pair{"offSwitch", true}, {"onSwitch", false}}) {
      const std::vector<std::string> keys = split(hooks_.optional_text(key).value_or(""), ' ');
      if (const json::value* value = value_at(settings, keys); value != nullptr && *value == bad)
        return {file_ + ": " + join(keys, ".") + " turns the hooks off; remove it"};
    }
    return request_.is_inside ? std::vector<std::string>() : obstacles_in(ours("before").at(0));
  }

 private:
  [[nodiscard]] std::string words() const { return " hook " + agent_.name; }
  [[nodiscard]] bool is_grouped() const { return hooks_.flag("grouped"); }
  [[nodiscard]] std::string command_key() const {
    return hooks_.object("entry").has("bash") ? "bash" : "command";
  }

  /// Empty for an event that is not about the tools that we know.
  [[nodiscard]] std::string matcher(const std::string& event) const {
    if (request_.is_inside || !is_grouped() || event == "start" || event == "turn" || event == "stop")
      return "";
    std::vector<std::string> names;
    for (const auto& tool : agent_.fields().object("tools").raw()) names.emplace_back(tool.key());
    return join(names, "|");
  }

  void add_if_ours(std::vector<Hook>& found, Hook hook) const {
    std::string command = text_of(hook.entry, command_key());
    const std::size_t at = command.find(words());
    hook.start = command.substr(0, at);
    if (at == std::string::npos || !(hook.start.ends_with("sbxctl") || hook.start.ends_with("sbxctl'") ||
                                     hook.start.ends_with("sbxctl\"")))
      return;
    if (command.ends_with(blocking)) command.resize(command.size() - blocking.size());
    hook.options = command.substr(at + words().size());
    found.push_back(std::move(hook));
  }

  [[nodiscard]] std::vector<Hook> ours(const std::string& event) const {
    const JsonNode root = parse_json_file(text_, file_);
    static_cast<void>(root.as_object());
    const JsonNode* events = root.find("hooks");
    const JsonNode* groups = events == nullptr || events->as_object().empty()
                                 ? nullptr
                                 : events->find(hooks_.object("events").text(event));
    std::vector<Hook> found;
    if (groups == nullptr) return found;
    for (const JsonNode& group : groups->as_list()) {
      const std::vector way{place_in(root, *events), place_in(*events, *groups), place_in(*groups, group)};
      if (!is_grouped()) {
        add_if_ours(found, {way, group, group, "", ""});
        continue;
      }
      const JsonNode& hooks = group.require("hooks");
      for (const JsonNode& hook : hooks.as_list()) {
        std::vector whole = way;
        whole.insert(whole.end(), {place_in(group, hooks), place_in(hooks, hook)});
        add_if_ours(found, {whole, group, hook, "", ""});
      }
    }
    return found;
  }

  void keep_at_most(const std::string& event, std::size_t count) {
    while (ours(event).size() > count) text_ = without(text_, ours(event).back().way);
  }

  void add(const std::string& event, const JsonText::Entries& members) {
    JsonText::Lines item = JsonText::member("", "{}", members);
    if (is_grouped()) {
      JsonText::Entries group{JsonText::member("hooks", "[]", {item})};
      if (!matcher(event).empty())
        group.insert(group.begin(), {R"("matcher": )" + json_string(matcher(event))});
      item = JsonText::member("", "{}", group);
    }
    const std::string name = hooks_.object("events").text(event);
    const auto list = JsonText::member(name, "[]", {item});
    const JsonText text(text_);
    const auto events = text.find(text.root(), "hooks");
    const auto groups = events ? text.find(*events, name) : std::nullopt;
    text_ = groups   ? text.with(*groups, item)
            : events ? text.with(*events, list)
                     : text.with(text.root(), JsonText::member("hooks", "{}", {list}));
  }

  void renew(const std::string& event, const std::string& command) {
    const auto line = [&](const json::key_value_pair& member) -> JsonText::Lines {
      return {json_string(member.key()) + ": " +
              (member.value() == "$command" ? json_string(command) : json::serialize(member.value()))};
    };
    if (ours(event).empty()) {
      JsonText::Entries members;
      for (const auto& member : hooks_.object("entry").raw()) members.push_back(line(member));
      add(event, members);
    }
    const std::size_t level = ours(event).front().way.size();
    text_ = with_string(text_, ours(event).front(), level, command_key(), command);
    if (hooks_.object("entry").has("type"))
      text_ = with_string(text_, ours(event).front(), level, "type", "command");
    const json::object none;
    for (const auto& member :
         event == "before" && hooks_.has("blocking") ? hooks_.object("blocking").raw() : none) {
      const Hook hook = ours(event).front();
      const JsonText text(text_);
      if (hook.entry.find(member.key()) == nullptr)
        text_ = text.with(container_at(text, hook, level), line(member));
    }
    widen_matcher(event);
  }

  /// Has the hook called for all of our tools. A matcher that the user's own hooks share stays theirs.
  void widen_matcher(const std::string& event) {
    const Hook hook = ours(event).front();
    const std::string wanted = matcher(event);
    const std::string present = text_of(hook.group, "matcher");
    const auto tools = split(present, '|');
    const auto is_matched = [&](const std::string& tool) { return contains(tools, tool); };
    if (wanted.empty() || present.empty() || present == "*" ||
        std::ranges::all_of(split(wanted, '|'), is_matched))
      return;
    if (hook.group.require("hooks").children.size() == 1) {
      text_ = with_string(text_, hook, group_level, "matcher", wanted);
      return;
    }
    const JsonText text(text_);
    JsonText::Entries members;
    for (const JsonText::Entry& member : text.entries(container_at(text, hook, hook.way.size())))
      members.push_back({text_.substr(member.begin, member.end - member.begin)});
    text_ = without(text_, hook.way);
    add(event, members);
  }

  /// The user's keys in our entry that let a call go past it.
  [[nodiscard]] std::vector<std::string> obstacles_in(const Hook& hook) const {
    const auto per_second = static_cast<double>(hooks_.has("perSecond") ? hooks_.integer("perSecond") : 1);
    std::vector<std::string> found;
    for (const JsonNode& key : hook.entry.children) {
      if (key.key.starts_with("timeout") && key.number <= patience_of(hook) * per_second)
        found.push_back(key.place() +
                        ": after this timeout a call may go ahead unchecked; raise it, or give " +
                        "the hook a lower --timeout");
      const bool skips = (key.key.starts_with("async") || key.key == "once") && key.boolean;
      const bool fails_open =
          (key.key == "onFailure" && key.string != "block") || (key.key == "failClosed" && !key.boolean);
      if (skips || fails_open || key.key == "if" || key.key == "args" ||
          (key.key == "matcher" && !is_grouped()))
        found.push_back(key.place() + ": " + key.key + " lets calls go past the hook; remove it");
    }
    return found;
  }

  const Agent& agent_;
  const SetupRequest& request_;
  Fields hooks_ = agent_.hooks();
  std::string file_;
  std::string text_;
};

FileChange shell_prefix_script(const Agent& agent, const SetupRequest& request) {
  constexpr std::string_view head = "#!/bin/sh\n# Written by sbx, which replaces and removes this file.\n";
  const std::string path = child_path(request.folder, shell_prefix_name);
  const auto before = read_configuration(path);
  if (before && !before->starts_with(head))
    throw std::runtime_error(path + " was not written by sbx; rename or remove it, then run this again");
  if (request.removes) return {path, before, std::nullopt};
  return {
      path, before,
      std::string(head) + "exec " + shell_word(request.sbxctl) + " hook " + agent.name + " --shell \"$1\"\n"};
}

}  // namespace

SetupPlan plan_hooks(const Agent& agent, const SetupRequest& request) {
  const std::string empty = agent.hooks().flag("versioned") ? "{\n  \"version\": 1\n}\n" : "{\n}\n";
  const std::string file = child_path(request.folder, agent.hooks().text("file"));
  const auto before = read_configuration(file);
  const std::string settings = before && !trim(*before).empty() ? *before : empty;
  HookFile hooks(agent, request, file, settings);
  SetupPlan plan;
  if (request.removes) hooks.remove();
  if (agent.hooks().has("shellPrefix") && !request.is_inside) {
    const FileChange& script = plan.changes.emplace_back(shell_prefix_script(agent, request));
    hooks.set_shell_prefix(request.removes ? std::nullopt : std::optional(script.path));
  }
  if (!request.removes) {
    hooks.install();
    plan.changes.push_back({file, before, hooks.text()});
    plan.obstacles = hooks.obstacles();
  } else if (hooks.text() != settings) {
    const bool is_spent = hooks.text() == empty && !host_disk().link_target(file);
    // The settings must stop naming the script before it goes.
    plan.changes.insert(plan.changes.begin(),
                        {file, before, is_spent ? std::nullopt : std::optional(hooks.text())});
  }
  if (hooks.text().find(" run --workspace *)") != std::string::npos && request.removes)
    plan.advice = "Also remove sbxctl from permissions.allow, or the model can choose its own sandbox.";
  return plan;
}

}  // namespace sbx::ctl
