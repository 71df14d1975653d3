#include "policy/catalogue/catalogue.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "policy/json/json_node.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/wildcard.hpp"

namespace sbx {
namespace {

constexpr auto tool_files = std::to_array<std::pair<std::string_view, std::string_view>>({
#include "tool_files.inc"
});

constexpr std::string_view user_cache = "~/.cache/";

/// The path, and its twin if a variable can move the folder that it lies in.
std::vector<std::string> spellings_of(const std::string& path) {
  constexpr auto movable =
      std::to_array<std::pair<std::string_view, const char*>>({{"~/.config", "$XDG_CONFIG_HOME"},
                                                               {"~/.local/share", "$XDG_DATA_HOME"},
                                                               {"~/.local/state", "$XDG_STATE_HOME"},
                                                               {"~/.cache", "$XDG_CACHE_HOME"}});
  for (const auto& [folder, variable] : movable) {
    if (is_within(path, folder)) return {path, variable + path.substr(folder.size())};
  }
  return {path};
}

std::string text_at(const JsonNode& node, std::string_view key) {
  const JsonNode* child = node.find(key);
  return child != nullptr ? child->as_string() : "";
}

Catalogue::List texts_at(const JsonNode& node, std::string_view key) {
  const JsonNode* child = node.find(key);
  return child != nullptr ? child->as_strings() : Catalogue::List();
}

template <Catalogue::List Catalogue::* Member>
void read_names(const JsonNode& node, Catalogue& into) {
  append(into.*Member, node.as_strings());
}

template <Catalogue::List Catalogue::* Member>
void read_paths(const JsonNode& node, Catalogue& into) {
  for (const std::string& path : node.as_strings()) {
    if (path.find_first_of("~$/") != 0) node.fail(path + " must start with ~, $ or /");
    append(into.*Member, spellings_of(path));
  }
}

void read_harmless(const JsonNode& node, Catalogue& into) {
  for (const JsonNode& item : node.as_list()) {
    item.only({"files", "program", "keys", "without", "lines"});
    into.harmless.push_back(
        {item.require("files").as_strings(), text_at(item, "program"),
         item.find("keys") != nullptr ? std::optional(texts_at(item, "keys")) : std::nullopt,
         texts_at(item, "without"), text_at(item, "lines")});
  }
}

void read_caches(const JsonNode& node, Catalogue& into) {
  for (const JsonNode& item : node.as_list()) {
    item.only({"path", "sharing", "entries", "variable", "as"});
    Cache cache{item.require("path").as_string(), item.require("sharing").as_choice<Sharing>(),
                texts_at(item, "entries"), text_at(item, "variable"), text_at(item, "as")};
    if (cache.entries.empty() == (cache.sharing == Sharing::add_only))
      item.fail("an add-only cache, and no other, names its entries");
    if (cache.place.empty() && cache.path.starts_with(user_cache)) {
      cache.place = cache.path.substr(user_cache.size());
      while (cache.sharing == Sharing::linked && has_wildcard(cache.place))
        cache.place = parent_path(cache.place);
    }
    for (std::string& path : spellings_of(cache.path)) {
      cache.path = std::move(path);
      into.caches.push_back(cache);
    }
  }
}

void read_registries(const JsonNode& node, Catalogue& into) {
  for (const JsonNode& item : node.as_list()) {
    item.only({"programs", "arguments", "file", "variable", "marker"});
    into.registries.push_back({item.require("programs").as_strings(), text_at(item, "arguments"),
                               text_at(item, "file"), text_at(item, "variable"), text_at(item, "marker")});
  }
}

TokenEndpoint read_endpoint(const JsonNode& node) {
  node.only({"url", "section", "keys"});
  TokenEndpoint endpoint{node.require("url").as_string(), text_at(node, "section"), {}};
  static_cast<void>(node.require("keys").require("refresh_token"));
  for (const JsonNode& key : node.require("keys").as_object()) endpoint.keys[key.key] = key.as_string();
  return endpoint;
}

void read_settings_files(const JsonNode& node, Catalogue& into) {
  for (const JsonNode& item : node.as_list()) {
    item.only(
        {"paths", "netrc", "hosts", "with", "programs", "variable", "keyringKey", "keyring", "refresh"});
    SettingsFile file{"",
                      item.find("netrc") != nullptr,
                      {},
                      text_at(item, "with"),
                      texts_at(item, "programs"),
                      text_at(item, "variable"),
                      text_at(item, "keyringKey"),
                      texts_at(item, "keyring")};
    if (const JsonNode* hosts = item.find("hosts")) {
      for (const JsonNode& host : hosts->as_object()) file.hosts[host.key] = host.as_string();
    }
    if (const JsonNode* endpoints = item.find("refresh")) {
      for (const JsonNode& endpoint : endpoints->as_list()) file.endpoints.push_back(read_endpoint(endpoint));
    }
    for (const std::string& path : item.require("paths").as_strings()) {
      for (std::string& spelling : spellings_of(path))
        into.settings.emplace_back(file).path = std::move(spelling);
    }
  }
}

void read_logins(const JsonNode& node, Catalogue& into) {
  for (const JsonNode& item : node.as_list()) {
    item.only({"hosts", "variables", "prefixes"});
    into.logins.push_back(
        {item.require("hosts").as_strings(), texts_at(item, "variables"), texts_at(item, "prefixes")});
  }
}

void read_queries(const JsonNode& node, Catalogue& into) {
  for (const JsonNode& item : node.as_list()) {
    item.only({"path", "type", "member", "without"});
    into.queries.push_back({item.require("path").as_string(), item.require("type").as_string(),
                            text_at(item, "member"), texts_at(item, "without")});
  }
}

void read_trust(const JsonNode& node, Catalogue& into) {
  for (const JsonNode& item : node.as_list()) {
    item.only({"variable", "files", "key", "also", "adds"});
    into.trust.push_back({item.require("variable").as_string(), texts_at(item, "files"), text_at(item, "key"),
                          text_at(item, "also"), item.find("adds") != nullptr});
  }
}

void read_groups(const JsonNode& node, Catalogue& into) {
  for (const JsonNode& item : node.as_list()) {
    item.only({"name", "title", "hosts", "marks"});
    into.groups.push_back({"@" + item.require("name").as_string(), item.require("title").as_string(),
                           item.require("hosts").as_strings(), texts_at(item, "marks")});
  }
}

void read_ignored_for(const JsonNode& node, Catalogue& into) {
  for (const JsonNode& item : node.as_list()) {
    item.only({"programs", "targets"});
    for (const std::string& program : item.require("programs").as_strings()) {
      for (const std::string& target : item.require("targets").as_strings())
        into.ignored_for.emplace_back(program, target);
    }
  }
}

void read_defaults(const JsonNode& node, Catalogue& into) {
  for (const JsonNode& item : node.as_object()) into.environment[item.key] = item.as_string();
}

constexpr auto tool_keys = std::to_array<std::pair<std::string_view, void (*)(const JsonNode&, Catalogue&)>>({
    {"name", [](const JsonNode& node, Catalogue&) { static_cast<void>(node.as_string()); }},
    {"runs", read_paths<&Catalogue::runs>},
    {"secrets", read_paths<&Catalogue::secrets>},
    {"public", read_paths<&Catalogue::public_files>},
    {"startUpFiles", read_names<&Catalogue::start_up_files>},
    {"toolchains", read_paths<&Catalogue::toolchains>},
    {"caches", read_caches},
    {"project", read_names<&Catalogue::project>},
    {"alwaysAsk", read_names<&Catalogue::always_ask>},
    {"hookFolders", read_names<&Catalogue::hook_folders>},
    {"workTrees", read_names<&Catalogue::work_trees>},
    {"dependencyFolders", read_names<&Catalogue::dependency_folders>},
    {"buildFiles", read_names<&Catalogue::build_files>},
    {"harmless", read_harmless},
    {"rewriters", read_names<&Catalogue::rewriters>},
    {"gitKeys", read_names<&Catalogue::git_keys>},
    {"env", read_defaults},
    {"ignore", read_names<&Catalogue::ignored>},
    {"ignoreUnlessFailed", read_names<&Catalogue::ignored_unless_failed>},
    {"registries", read_registries},
    {"settings", read_settings_files},
    {"projectSecrets", read_names<&Catalogue::project_secrets>},
    {"logins", read_logins},
    {"groups", read_groups},
    {"socketVariables", read_names<&Catalogue::socket_variables>},
    {"ignoreFor", read_ignored_for},
    {"sharedFolders", read_names<&Catalogue::shared_folders>},
    {"queries", read_queries},
    {"trust", read_trust},
    {"searchers", read_names<&Catalogue::searchers>},
    {"agentClients", read_names<&Catalogue::agent_clients>},
});

}  // namespace

void Catalogue::add(std::string_view text, const std::string& file) {
  const JsonNode tool = parse_json_file(text, file);
  for (const JsonNode& member : tool.as_object()) {
    const auto* key =
        std::ranges::find_if(tool_keys, [&](const auto& row) { return row.first == member.key; });
    if (key == tool_keys.end()) member.fail("unknown key");
    key->second(member, *this);
  }
}

const Catalogue& catalogue() {
  static const Catalogue all = [] {
    Catalogue tools;
    for (const auto& [name, text] : tool_files) tools.add(text, std::string(name));
    return tools;
  }();
  return all;
}

}  // namespace sbx
