// Codex reads TOML 1.1.
#define TOML_ENABLE_UNRELEASED_FEATURES 1
#define TOML_ENABLE_FORMATTERS 0
#include <fcntl.h>

#include <toml++/toml.h>

#include <algorithm>
#include <stdexcept>

#include "client/agents/agent_setup.hpp"
#include "client/authoring/json_text.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "policy/catalogue/catalogue.hpp"
#include "policy/diff/unified_diff.hpp"
#include "policy/files/rule_path.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

// The library keeps no comments, so lines are edited as text. Marks on them say how to take the change back,
// and the library then checks that nothing else has come to mean something new.
namespace sbx::ctl {
namespace {

using Lines = std::vector<std::string>;

constexpr std::string_view added = " # sbx setup";
constexpr std::string_view replaced = "# before sbx setup: ";

constexpr std::string_view advice =
    "Codex asks before each command, and codex exec refuses it. To leave that to the sandbox, add to "
    "[mcp_servers.sbx]: default_tools_approval_mode = \"approve\"";

/// Codex gives a server few variables. Without these, it would find another daemon than the user's terminal,
/// no dialog could open, and the profiles would not guard the folders that they name.
Lines needed_variables() {
  Lines names = split(
      "SBX_RUNTIME_DIR XDG_RUNTIME_DIR XDG_CONFIG_HOME XDG_STATE_HOME XDG_DATA_HOME XDG_CACHE_HOME "
      "SSH_AUTH_SOCK TMUX DISPLAY WAYLAND_DISPLAY XAUTHORITY GIT_CONFIG_SYSTEM",
      ' ');
  const Catalogue& tools = catalogue();
  Lines paths = tools.secrets;
  for (const Lines* more : {&tools.runs, &tools.start_up_files, &tools.toolchains}) append(paths, *more);
  for (const Cache& cache : tools.caches) paths.push_back(cache.path);
  for (const SettingsFile& file : tools.settings) paths.push_back(file.path);
  for (std::string_view path : paths) {
    if (const std::string name(take_variable(path)); !name.empty() && !contains(names, name))
      names.push_back(name);
  }
  return names;
}

/// It keeps those that the user has added.
std::string variables_line(const toml::array& present) {
  Lines names;
  for (const toml::node& name : present) names.emplace_back(name.value_or(""));
  for (const std::string& name : needed_variables()) {
    if (!contains(names, name)) names.push_back(name);
  }
  std::ranges::transform(names, names.begin(), json_string);
  return "env_vars = [" + join(names, ", ") + "]";
}

Lines server_lines(const std::string& sbxctl) {
  return {"[mcp_servers.sbx]", "command = " + json_string(sbxctl), R"(args = ["mcp"])", variables_line({}),
          "tool_timeout_sec = 3600"};
}

bool is_added(std::string_view line) { return trim(line).ends_with(added); }
bool is_header(std::string_view line) { return trim(line).starts_with('['); }

toml::table parse(std::string_view text, const std::string& file) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw std::runtime_error(file + ":" + std::to_string(error.source().begin.line) + ": not valid TOML: " +
                             std::string(error.description()) + "; mend it, then run this again");
  }
}

/// The settings but for ours.
toml::table others(toml::table settings) {
  for (const auto& [section, key] : {std::pair{"features", "shell_tool"}, {"mcp_servers", "sbx"}}) {
    toml::table* table = settings[section].as_table();
    if (table != nullptr) table->erase(key);
    if (table != nullptr && table->empty()) settings.erase(section);
  }
  return settings;
}

/// The text of a configuration, line by line.
class Config {
 public:
  Config(std::string_view text, std::string file)
      : file_(std::move(file)),
        mark_(text.starts_with(byte_order_mark) ? byte_order_mark : ""),
        newline_(text.find("\r\n") == std::string_view::npos ? "\n" : "\r\n"),
        is_unended_(text.size() > mark_.size() && !text.ends_with('\n')),
        lines_(lines_of(std::string(text.substr(mark_.size())) + (is_unended_ ? newline_ : ""))) {}

  [[nodiscard]] std::string text() const {
    std::string text = join(lines_, "");
    if (is_unended_ && text.ends_with(newline_)) text.resize(text.size() - newline_.size());
    return mark_ + text;
  }
  [[nodiscard]] toml::table settings() const { return parse(text(), file_); }

  void turn_shell_off() {
    const toml::table all = settings();
    const toml::table* features = all["features"].as_table();
    if (features == nullptr) return add(lines_.size(), {"[features]", "shell_tool = false"});
    const toml::node* shell = features->get("shell_tool");
    if (shell != nullptr && shell->value<bool>() == false) return;
    if (features->is_inline()) refuse("features is an inline table; add shell_tool = false to it");
    if (shell != nullptr) return replace_value(line_of(*shell), "false");
    const std::size_t line = line_of(*features);
    if (!is_header(lines_.at(line))) return add(line, {"features.shell_tool = false"});
    // A header such as [features.other] makes the table without opening it.
    if (opens_part_of_features(line)) return add(lines_.size(), {"[features]", "shell_tool = false"});
    add(line + 1, {"shell_tool = false"});
  }

  void add_server(const std::string& sbxctl) {
    const toml::table all = settings();
    const toml::node* server = all["mcp_servers"]["sbx"].node();
    if (const toml::table* servers = all["mcp_servers"].as_table();
        servers != nullptr && servers->is_inline())
      refuse("mcp_servers is an inline table; write each server as [mcp_servers.NAME]");
    if (server == nullptr) return add(lines_.size(), server_lines(sbxctl));
    const toml::node* command = all["mcp_servers"]["sbx"]["command"].node();
    if (command == nullptr || !is_added(lines_.at(line_of(*server))))
      refuse("mcp_servers.sbx was not written by sbx; rename or remove it");
    if (command->value<std::string>() != sbxctl)
      lines_.at(line_of(*command)) = server_lines(sbxctl)[1].append(added).append(newline_);
    const toml::array* names = all["mcp_servers"]["sbx"]["env_vars"].as_array();
    if (names != nullptr && names->is_homogeneous<std::string>() && is_added(lines_.at(line_of(*names))) &&
        names->source().end.line == names->source().begin.line)
      lines_.at(line_of(*names)) = variables_line(*names).append(added).append(newline_);
  }

  /// With what Codex or the user has put into its table since: a server without a command would stop Codex.
  void remove_server() {
    const toml::table all = settings();
    const toml::node* server = all["mcp_servers"]["sbx"].node();
    if (server == nullptr || !is_added(lines_.at(line_of(*server)))) return;
    bool inside = false;
    Lines kept;
    for (const std::string& line : lines_) {
      const std::string_view bare = trim(line);
      if (is_header(line))
        inside = bare.starts_with("[mcp_servers.sbx]") || bare.starts_with("[mcp_servers.sbx.");
      if (!inside || bare.empty() || bare.starts_with('#')) kept.push_back(line);
    }
    lines_ = std::move(kept);
  }

  void restore_shell() {
    const toml::table all = settings();
    const toml::table* features = all["features"].as_table();
    const toml::node* shell = all["features"]["shell_tool"].node();
    if (features == nullptr || shell == nullptr || !is_added(lines_.at(line_of(*shell)))) return;
    const std::size_t line = line_of(*shell);
    lines_.erase(at(line));
    if (line == 0) return;
    std::string& above = lines_[line - 1];
    const bool has_others = std::ranges::any_of(*features, [&](const auto& entry) {
      return &entry.second != shell && !is_header_of(entry.second, line);
    });
    if (above.starts_with(replaced)) {
      above.erase(0, replaced.size());
    } else if (is_added(above) && !has_others) {
      lines_.erase(at(line - 1));
    }
  }

  [[noreturn]] void refuse(const std::string& problem) const {
    throw std::runtime_error(file_ + ": " + problem + ", then run this again");
  }

 private:
  static std::size_t line_of(const toml::node& node) { return node.source().begin.line - 1; }
  Lines::iterator at(std::size_t line) { return lines_.begin() + static_cast<std::ptrdiff_t>(line); }

  /// Whether a table has a header of its own, now that the line `gone` is.
  [[nodiscard]] bool is_header_of(const toml::node& node, std::size_t gone) const {
    return is_header(lines_.at(line_of(node) - (line_of(node) > gone ? 1 : 0)));
  }

  [[nodiscard]] bool opens_part_of_features(std::size_t line) const {
    return lines_.at(line).find('.') < lines_.at(line).find(']');
  }

  void add(std::size_t line, Lines lines) {
    for (std::string& text : lines) text.append(added).append(newline_);
    lines_.insert(at(line), lines.begin(), lines.end());
  }

  void replace_value(std::size_t line, const std::string& value) {
    const std::string old = lines_.at(line);
    add(line + 1, {old.substr(0, old.find('=')) + "= " + value});
    if (is_added(old)) {
      lines_.erase(at(line));
    } else {
      lines_[line].insert(0, replaced);
    }
  }

  std::string file_;
  std::string mark_;
  std::string newline_;
  bool is_unended_;
  Lines lines_;
};

/// What one file of settings turns back on, or off.
void add_obstacles(Lines& obstacles, const toml::table& settings, const std::string& place) {
  for (const auto& [key, bad] : {std::pair{"mcp_servers.sbx.enabled", false},
                                 {"features.shell_tool", true},
                                 {"features.hooks", false}}) {
    if (settings.at_path(key).value<bool>() == bad)
      obstacles.push_back(join({place, " has ", key, bad ? " = true" : " = false", "; remove that"}, ""));
  }
}

/// A profile is a file of its own. Older versions had it as a table.
Lines obstacles_in(const toml::table& settings, const std::string& file) {
  Lines obstacles;
  add_obstacles(obstacles, settings, file);
  if (const toml::table* profiles = settings["profiles"].as_table()) {
    for (const auto& [name, profile] : *profiles) {
      if (profile.is_table())
        add_obstacles(obstacles, *profile.as_table(), file + ": the profile " + std::string(name.str()));
    }
  }
  for (const DirectoryEntry& entry : list_directory(AT_FDCWD, parent_path(file))) {
    if (!entry.name.ends_with(".config.toml")) continue;
    const std::string profile = child_path(parent_path(file), entry.name);
    try {
      add_obstacles(obstacles, parse(read_configuration(profile).value_or(""), profile), profile);
    } catch (const std::runtime_error& error) {
      obstacles.emplace_back(error.what());
    }
  }
  return obstacles;
}

}  // namespace

SetupPlan plan_codex(const SetupRequest& request) {
  const std::string file = child_path(request.folder, "config.toml");
  const auto before = read_configuration(file);
  Config config(before.value_or(""), file);
  const toml::table foreign = others(config.settings());
  for (const std::string key : {"features", "mcp_servers"}) {
    if (foreign.contains(key) && !foreign[key].is_table()) config.refuse(key + " is no table; make it one");
  }
  if (request.removes) {
    config.remove_server();
    config.restore_shell();
  } else {
    config.turn_shell_off();
    config.add_server(request.sbxctl);
  }
  if (others(config.settings()) != foreign)
    config.refuse(
        "its layout is such that other settings would change; edit mcp_servers.sbx and shell_tool yourself");
  const std::string after = config.text();
  if (!request.removes)
    return {{{file, before, after}}, obstacles_in(config.settings(), file), std::string(advice)};
  if (after == before.value_or("")) return {};
  return {{{file, before,
            after.empty() && !host_disk().link_target(file) ? std::nullopt : std::optional(after)}}};
}

}  // namespace sbx::ctl
