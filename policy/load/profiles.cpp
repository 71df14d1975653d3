#include "policy/load/profiles.hpp"

#include <array>
#include <map>
#include <string_view>
#include <utility>

#include "policy/catalogue/catalogue.hpp"
#include "policy/json/json_node.hpp"
#include "policy/lists.hpp"
#include "policy/policy_error.hpp"
#include "policy/protection/protection.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

constexpr auto files = std::to_array<std::pair<std::string_view, std::string_view>>({
#include "profile_files.inc"
});

Document part(std::string title, Rank rank) {
  Document document;
  document.title = std::move(title);
  document.rank = rank;
  return document;
}

Document with_rules(Document document, const Catalogue::List& paths, Effect effect, Access access) {
  for (const std::string& path : paths) document.rules.push_back({path, effect, access, document.title});
  return document;
}

/// The parts that profiles include, as far as the tool catalogue gives them.
std::map<std::string, Document> catalogue_parts() {
  const Catalogue& tools = catalogue();
  Catalogue::List open_caches;
  Catalogue::List closed_caches;
  for (const Cache& cache : tools.caches) {
    if (cache.sharing != Sharing::linked)
      (cache.sharing == Sharing::own ? closed_caches : open_caches).push_back(cache.path);
  }
  Document everyday;
  everyday.environment.defaults = tools.environment;
  for (const std::string& target : tools.ignored) everyday.ignored.push_back({"*", target, false});
  for (const std::string& target : tools.ignored_unless_failed)
    everyday.ignored.push_back({"*", target, true});
  for (const auto& [program, target] : tools.ignored_for)
    everyday.ignored.push_back({program, target, false, true});
  const Document secrets =
      with_rules(part("credentials", Rank::credential), tools.secrets, Effect::deny, Access::read);
  Catalogue::List settings;
  for (const SettingsFile& file : tools.settings) settings.push_back(file.path);
  // They can name programs too.
  Catalogue::List obeyed = tools.runs;
  append(obeyed, settings);
  return {{"parts/redacted",
           with_rules(part(redaction_origin, Rank::credential), settings, Effect::deny, Access::read)},
          {"parts/credentials", with_rules(secrets, tools.public_files, Effect::allow, Access::read)},
          {"parts/code", with_rules(part(code_origin, Rank::code), obeyed, Effect::deny, Access::write)},
          {"parts/caches",
           with_rules(part(caches_origin, Rank::ordinary), open_caches, Effect::allow, Access::write)},
          {"parts/users-caches", with_rules(part("a cache that programs outside run code from", Rank::code),
                                            closed_caches, Effect::deny, Access::write)},
          {"parts/start-up-files", with_rules(part("start-up files", Rank::ordinary), tools.start_up_files,
                                              Effect::allow, Access::read)},
          {"parts/toolchains",
           with_rules(part("toolchains", Rank::ordinary), tools.toolchains, Effect::allow, Access::read)},
          {"parts/everyday", everyday}};
}

const std::map<std::string, Document>& documents() {
  static const auto parsed = [] {
    std::map<std::string, Document> all = catalogue_parts();
    for (const auto& [name, text] : files)
      all.emplace(name, parse_document(text, std::string(name), Layer::profile));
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
    if (!name.starts_with("parts/")) names.emplace_back(name);
  }
  return names;
}

const Document& built_in_list(const std::string& name) { return documents().at("parts/" + name); }

std::vector<const Document*> profile_documents(const std::string& name) {
  const auto profile = documents().find(name);
  if (profile == documents().end() || name.starts_with("parts/")) {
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
