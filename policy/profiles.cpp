#include "policy/profiles.hpp"

#include <array>
#include <map>
#include <string_view>
#include <utility>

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

}  // namespace sbx
