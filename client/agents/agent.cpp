#include "client/agents/agent.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <boost/json/parse.hpp>
#include <stdexcept>
#include <utility>

#include "client/sbxctl/cli/command_line.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/places.hpp"
#include "platform/posix/process.hpp"
#include "policy/json/json_node.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx::ctl {

namespace {

constexpr auto agent_files = std::to_array<std::pair<std::string_view, std::string_view>>({
#include "agent_files.inc"
});

/// Empty unless it starts with three numbers.
std::vector<int> version_in(const std::string& text) {
  std::vector<int> numbers;
  for (const std::string& part : split(text.substr(0, text.find_first_not_of("0123456789.")), '.'))
    numbers.push_back(parse_number<int>(part).value_or(0));
  return numbers.size() == 3 ? numbers : std::vector<int>();
}

/// From its npm package or the name of its folder, since starting it would take seconds. Empty if unknown.
std::string version_at(std::string path) {
  constexpr int levels = 4;
  for (int level = 0; level < levels; ++level, path = parent_path(path)) {
    if (std::string name(base_name(path)); !version_in(name).empty()) return name;
    if (path.find("/node_modules/") == std::string::npos) continue;
    boost::system::error_code failure;
    const json::value package =
        json::parse(try_read_file(path + "/package.json", max_policy_bytes).value_or(""), failure);
    const json::value* version = package.is_object() ? package.get_object().if_contains("version") : nullptr;
    if (version != nullptr && version->is_string()) return std::string(version->get_string());
  }
  return "";
}

}  // namespace

std::string Agent::folder(const Environment& environment) const {
  const Fields place = fields().object("folder");
  const std::string home = find_places(environment).home;
  std::string moved = variable(environment, place.optional_text("variable").value_or(""));
  if (moved.empty()) return child_path(home, place.text("usual"));
  if (place.flag("expandsHome") && (moved == "~" || moved.starts_with("~/"))) moved.replace(0, 1, home);
  return tidy_path(absolute_path(current_directory(), moved) + "/" +
                   place.optional_text("below").value_or(""));
}

std::optional<std::string> Agent::installed(const Environment& environment) const {
  const std::vector<std::string> places = programs_on_path(environment, program());
  if (places.empty()) return std::nullopt;
  return real_path(absolute_path(current_directory(), places.front()));
}

std::optional<std::string> Agent::outdated(const Environment& environment) const {
  const std::string needed = fields().optional_text("version").value_or("");
  const auto path = installed(environment);
  const std::string present = path ? version_at(*path) : "";
  if (version_in(present).empty() || version_in(present) >= version_in(needed)) return std::nullopt;
  return title() + " " + printable(present, 40) + " may lack hooks that sbx needs; " + needed +
         " has them, so upgrade it";
}

const std::vector<Agent>& agents() {
  static const std::vector<Agent> all = [] {
    std::vector<Agent> list;
    list.reserve(agent_files.size());
    for (const auto& [name, text] : agent_files)
      list.push_back({std::string(name), parse_settings(text, std::string(name))});
    return list;
  }();
  return all;
}

const Agent& agent_named(const std::string& name) {
  std::vector<std::string> names;
  for (const Agent& agent : agents()) {
    if (agent.name == name) return agent;
    names.push_back(agent.name);
  }
  throw UsageError("the agent must be one of: " + join(names, ", "));
}

const json::value* value_at(const json::object& object, const std::vector<std::string>& keys) {
  const json::object* holder = &object;
  const json::value* value = nullptr;
  for (const std::string& key : keys) {
    value = holder == nullptr ? nullptr : holder->if_contains(key);
    if (value == nullptr) return nullptr;
    holder = value->if_object();
  }
  return value;
}

json::object parse_settings(std::string_view text, const std::string& file) {
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (trim(text).empty()) return {};
  json::parse_options options;
  options.allow_comments = true;
  options.allow_trailing_commas = true;
  options.max_depth = 256;
  boost::system::error_code failure;
  json::value value = json::parse(std::string(text) + "\n", failure, {}, options);
  if (failure || !value.is_object())
    throw std::runtime_error(file + " is no JSON object; mend it, then run this again");
  return std::move(value.get_object());
}

std::string filled(std::string text, const Environment& values) {
  for (const auto& [name, value] : values) boost::algorithm::replace_all(text, "{" + name + "}", value);
  return text;
}

}  // namespace sbx::ctl
