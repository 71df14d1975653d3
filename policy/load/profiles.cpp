#include "policy/load/profiles.hpp"

#include <array>
#include <map>
#include <string_view>
#include <utility>

#include "policy/json/json_node.hpp"
#include "policy/lists.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

constexpr auto files = std::to_array<std::pair<std::string_view, std::string_view>>({
#include "profile_files.inc"
});

const std::map<std::string, Document>& documents() {
  static const auto parsed = [] {
    std::map<std::string, Document> all;
    for (const auto& [name, text] : files) {
      all.emplace(name, parse_document(text, std::string(name), Layer::profile));
    }
    return all;
  }();
  return parsed;
}

std::optional<Document> read_own_profile(const std::string& name, const std::vector<std::string>& folders,
                                         const Disk& disk) {
  if (name.empty() || name.size() > 128 || name.front() == '.' || name.find('/') != std::string::npos)
    return std::nullopt;
  for (const std::string& folder : folders) {
    const std::string file = std::string(folder).append("/").append(name).append(".json");
    if (const auto text = disk.read(file, max_policy_bytes + 1))
      return parse_document(*text, file, Layer::own_profile);
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> profile_names() {
  std::vector<std::string> names;
  for (const auto& [name, text] : files) {
    if (!name.starts_with("lists/")) names.emplace_back(name);
  }
  return names;
}

const Document& built_in_list(const std::string& name) { return documents().at("lists/" + name); }

std::vector<const Document*> profile_documents(const std::string& name) {
  const auto profile = documents().find(name);
  if (profile == documents().end() || name.starts_with("lists/")) {
    throw PolicyError("no profile \"" + printable(name, 80) +
                      "\"; the profiles are: " + join(profile_names(), ", "));
  }
  std::vector<const Document*> chain;
  for (const std::string& list : profile->second.includes) chain.push_back(&built_in_list(list));
  chain.push_back(&profile->second);
  return chain;
}

ProfileChain find_profile(const std::string& name, const std::vector<std::string>& folders,
                          const Disk& disk) {
  constexpr std::size_t longest_chain = 16;
  ProfileChain chain{name, {}};
  std::vector<std::string> seen;
  // The user may have had a profile of that name before sbx had one for the agent. It can extend sbx's.
  const auto is_users = [&](const std::string& profile) {
    if (!contains(profile_names(), profile)) return true;
    return !documents().at(profile).agent.variable.empty() && !contains(seen, profile) &&
           read_own_profile(profile, folders, disk);
  };
  while (is_users(chain.built_in)) {
    const std::string place = chain.own.empty() ? "" : printable(chain.own.front().file) + ": extends: ";
    const bool cycle = contains(seen, chain.built_in);
    seen.push_back(chain.built_in);
    if (cycle || seen.size() > longest_chain) {
      throw PolicyError(place + (cycle ? "a cycle: " : "more than 16 profiles: ") +
                        printable(join(seen, " -> ")) + "; let one extend a built-in profile");
    }
    std::optional<Document> document = read_own_profile(chain.built_in, folders, disk);
    if (!document) {
      throw PolicyError(
          place + "no profile \"" + printable(chain.built_in, 80) +
          "\"; the profiles are: " + join(profile_names(), ", ") +
          (folders.empty() ? "" : ", and your own as NAME.json in " + printable(folders.front())));
    }
    chain.built_in = document->extends.value_or(default_profile);
    chain.own.insert(chain.own.begin(), std::move(*document));
  }
  return chain;
}

}  // namespace sbx
