#include "client/agents/agent_folder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <filesystem>
#include <functional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "client/agents/agent_setup.hpp"
#include "client/sbxctl/cli/console.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/places.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/put_file.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx::ctl {

namespace {

using Keys = std::vector<std::string>;

std::vector<Keys> carried_keys(const Fields& state, const std::string& workspace) {
  std::vector<Keys> all;
  for (const std::string& line : state.texts("keys")) {
    for (std::string& key : all.emplace_back(split(line, ' '))) key = filled(key, {{"workspace", workspace}});
  }
  return all;
}

json::value& place_at(json::object& object, const Keys& keys) {
  json::value* place = &object[keys.front()];
  for (std::size_t at = 1; at < keys.size(); ++at)
    place = &(place->is_object() ? place->get_object() : place->emplace_object())[keys[at]];
  return *place;
}

void copy_keys(const json::object& from, json::object& to, const std::vector<Keys>& all) {
  for (const Keys& keys : all) {
    if (const json::value* value = value_at(from, keys)) place_at(to, keys) = *value;
  }
}

/// By this the agent remembers whether the user wants an API key to be used. It is no part of what is
/// carried.
std::string tail_of_key(const Fields& state, const Environment& environment) {
  constexpr std::size_t length = 20;
  const std::string key = variable(environment, state.text("key"));
  return key.substr(key.size() - std::min(length, key.size()));
}

void put(const std::string& path, const std::string& text) {
  std::filesystem::create_directories(parent_path(path));
  put_file_in(open_file(parent_path(path), O_RDONLY | O_DIRECTORY).get(), std::string(base_name(path)), text,
              {.mode = 0600}, "cannot write " + path);
}

void change_settings(const std::string& path, const std::function<void(json::object&)>& change) {
  const auto text = try_read_file(path);
  const json::object before = parse_settings(text.value_or(""), path);
  json::object after = before;
  change(after);
  if (!text || after != before) put(path, json::serialize(after) + "\n");
}

void lay_over(json::object& settings, const json::object& wanted) {
  std::vector<std::pair<Keys, const json::object*>> pending{{{}, &wanted}};
  while (!pending.empty()) {
    const auto [above, object] = std::move(pending.back());
    pending.pop_back();
    for (const auto& member : *object) {
      Keys keys = above;
      keys.emplace_back(member.key());
      if (member.value().is_object()) pending.emplace_back(keys, &member.value().get_object());
      if (!member.value().is_object()) place_at(settings, keys) = member.value();
    }
  }
}

/// The names that a pattern such as `skills/*` has in the user's folder, without sbx's own for outside.
std::vector<std::string> names_in(const std::string& originals, const std::string& pattern) {
  if (!contains(pattern, '*')) return {pattern};
  const std::string above = pattern.substr(0, pattern.rfind('/') + 1);
  std::vector<std::string> names;
  for (const DirectoryEntry& entry : list_directory(AT_FDCWD, child_path(originals, above))) {
    if (wildcard_matches(pattern, above + entry.name) && !entry.name.starts_with('.') &&
        entry.name.substr(0, entry.name.find('.')) != "sbx")
      names.push_back(above + entry.name);
  }
  return names;
}

class AgentFolder {
 public:
  AgentFolder(const Agent& agent, std::string originals, std::string data)
      : inside_(agent.fields().object("inside")), originals_(std::move(originals)), data_(std::move(data)) {}

  [[nodiscard]] std::string path() const {
    return tidy_path(data_ + "/" + inside_.optional_text("folder").value_or(""));
  }

  /// Returns whether any original was new.
  [[nodiscard]] bool copy_all(const Environment& environment) const {
    bool is_new = false;
    for (const std::string& pattern : inside_.texts("copy")) {
      for (const std::string& name : names_in(originals_, pattern))
        is_new = copy(child_path(originals_, name), child_path(path(), name)) || is_new;
    }
    if (!inside_.has("copyData")) return is_new;
    const std::string shared = parent_path(find_places(environment).data);
    for (const auto& file : inside_.object("copyData").raw())
      is_new = copy(child_path(shared, file.value().as_string()), child_path(data_, file.key())) || is_new;
    return is_new;
  }

  void link_all() const {
    for (const std::string& pattern : inside_.texts("link")) {
      for (const std::string& name : names_in(path(), pattern)) {
        const std::string link = child_path(path(), name);
        if (read_link(AT_FDCWD, link) && ::access(link.c_str(), F_OK) != 0) ::unlink(link.c_str());
      }
      for (const std::string& name : names_in(originals_, pattern)) {
        const std::string original = child_path(originals_, name);
        const std::string link = child_path(path(), name);
        if (::access(original.c_str(), F_OK) != 0) continue;
        std::filesystem::create_directories(parent_path(link));
        // What the agent has made under that name stays, unless it is an empty folder.
        ::rmdir(link.c_str());
        [[maybe_unused]] const int made = ::symlink(original.c_str(), link.c_str());
      }
    }
  }

  void carry_state(const Environment& environment) const {
    const std::string text = variable(environment, "SBX_AGENT_STATE");
    if (text.empty() || !inside_.has("state")) return;
    const Fields state = inside_.object("state");
    const std::string file = child_path(path(), state.text("file"));
    const std::string tail = tail_of_key(state, environment);
    if (!is_news(file, text + tail)) return;
    const json::object carried = parse_settings(text, "SBX_AGENT_STATE");
    change_settings(file, [&](json::object& own) {
      copy_keys(carried, own, carried_keys(state, Fields(carried).text("workspace")));
      if (const auto answer = Fields(carried).optional_text("answer"))
        own[state.text("keyAnswers")].emplace_object()[*answer].emplace_array().emplace_back(tail);
    });
    note(file, text + tail);
  }

  void set_all() const {
    if (!inside_.has("set")) return;
    for (const auto& file : inside_.object("set").raw()) {
      change_settings(child_path(path(), file.key()),
                      [&](json::object& settings) { lay_over(settings, file.value().as_object()); });
    }
  }

 private:
  /// What the agent changes in its copy lasts until the user's original changes. So each original is noted.
  [[nodiscard]] std::string note_of(const std::string& copy) const {
    return data_ + "/.sbx-originals/" + hexadecimal(stable_hash(copy), 16);
  }

  [[nodiscard]] bool is_news(const std::string& copy, const std::string& original) const {
    return try_read_file(note_of(copy)) != hexadecimal(stable_hash(original), 16) ||
           !host_disk().exists(copy);
  }

  void note(const std::string& copy, const std::string& original) const {
    put(note_of(copy), hexadecimal(stable_hash(original), 16));
  }

  /// A login is read even if it is unchanged: the run can use only the placeholders that it was given.
  [[nodiscard]] bool copy(const std::string& original, const std::string& copy) const {
    if (::access(original.c_str(), F_OK) != 0) {
      if (::unlink(note_of(copy).c_str()) == 0) ::unlink(copy.c_str());
      return false;
    }
    const auto text = try_read_file(original);
    if (!text)
      tell("The agent starts without " + printable(original) + "; see: sbxctl check read " +
           shell_word(original));
    if (!text || !is_news(copy, *text)) return false;
    put(copy, *text);
    note(copy, *text);
    return true;
  }

  Fields inside_;
  std::string originals_;
  std::string data_;
};

}  // namespace

std::string state_to_carry(const Agent& agent, const Environment& environment, const std::string& workspace) {
  // Linux takes 128 KiB in one variable.
  constexpr std::size_t longest = 120'000;
  if (!agent.fields().object("inside").has("state")) return "";
  const Fields state = agent.fields().object("inside").object("state");
  const bool is_moved = !variable(environment, agent.fields().object("folder").text("variable")).empty();
  const std::string file =
      child_path(is_moved ? agent.folder(environment) : find_places(environment).home, state.text("file"));
  const json::object all = parse_settings(try_read_file(file).value_or(""), file);
  json::object carried{{"workspace", workspace}};
  copy_keys(all, carried, carried_keys(state, workspace));
  for (const char* answer : {"approved", "rejected"}) {
    const json::value* tails = value_at(all, {state.text("keyAnswers"), answer});
    if (tails != nullptr && tails->is_array() &&
        contains(tails->get_array(), json::string(tail_of_key(state, environment))))
      carried["answer"] = answer;
  }
  std::string text = json::serialize(carried);
  if (text.size() > longest)
    throw std::runtime_error("the MCP servers in " + file +
                             " take more than 120 KB; move some to the project's .mcp.json");
  return text;
}

void prepare_agent_folder(const Agent& agent, const std::string& originals, const std::string& data,
                          const Environment& environment) {
  const AgentFolder folder(agent, originals, data);
  std::filesystem::create_directories(folder.path());
  SetupRequest request{folder.path(), child_path(program_directory(), "sbxctl"), true};
  // The copies may have what `sbxctl setup` wrote, which needs the daemon.
  if (folder.copy_all(environment)) carry_out(plan_setup(agent, request));
  folder.link_all();
  folder.carry_state(environment);
  folder.set_all();
  request.removes = false;
  request.is_inside = true;
  const SetupPlan plan = plan_setup(agent, request);
  carry_out(plan);
  for (const std::string& obstacle : plan.obstacles)
    tell("The model will get no notices, and undo will know no turns: " + obstacle);
}

}  // namespace sbx::ctl
