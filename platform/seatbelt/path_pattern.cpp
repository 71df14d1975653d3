#include "platform/seatbelt/path_pattern.hpp"

#include <algorithm>
#include <set>

#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx::seatbelt {
namespace {

bool may_be_same(const std::string& one, const std::string& other) {
  if (!has_wildcard(one) && has_wildcard(other)) return may_be_same(other, one);
  if (has_wildcard(other) || !is_ascii(one) || !is_ascii(other)) return true;
  return one.find('[') != std::string::npos ||
         wildcard_matches(lower_case(one), lower_case(unescape_wildcards(other)));
}

}  // namespace

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

PathPattern PathPattern::of(std::string_view pattern) {
  PathPattern result;
  for (auto name = take_component(pattern); !name.empty(); name = take_component(pattern))
    result.names.emplace_back(name);
  return result;
}

bool PathPattern::is_literal() const { return std::ranges::none_of(names, has_wildcard); }

bool PathPattern::floats() const { return contains(names, "**"); }

std::size_t PathPattern::least_depth() const {
  return names.size() - static_cast<std::size_t>(std::count(names.begin(), names.end(), "**"));
}

PathPattern PathPattern::first(std::size_t count) const {
  return {{names.begin(), names.begin() + static_cast<std::ptrdiff_t>(count)}, std::min(settled, count)};
}

std::string PathPattern::fixed_path() const {
  std::string path = "/";
  for (const std::string& name : names) {
    if (has_wildcard(name)) break;
    path = child_path(path, unescape_wildcards(name));
  }
  return path;
}

PathPattern PathPattern::trimmed() const {
  std::size_t count = names.size();
  while (count > 0 && names[count - 1] == "**") --count;
  return first(count);
}

bool PathPattern::overlaps(const PathPattern& other) const {
  for (std::size_t i = 0; i < std::min(names.size(), other.names.size()); ++i) {
    if (names[i] == "**" || other.names[i] == "**") return true;
    if (!may_be_same(names[i], other.names[i])) return false;
  }
  return true;
}

std::vector<PathPattern> PathPattern::from_depth(std::size_t depth) const {
  constexpr std::size_t most = 64;
  std::set<std::vector<std::string>> forms{names};
  for (std::size_t reached = least_depth(); reached < depth; ++reached) {
    // Each round has one `**` take one name more.
    std::set<std::vector<std::string>> deeper;
    for (const std::vector<std::string>& form : forms) {
      for (std::size_t i = 0; i < form.size(); ++i) {
        if (form[i] != "**") continue;
        std::vector<std::string> longer = form;
        longer.emplace(longer.begin() + static_cast<std::ptrdiff_t>(i), "*");
        deeper.insert(std::move(longer));
      }
    }
    if (deeper.size() > most) return {*this};
    forms = std::move(deeper);
  }
  std::vector<PathPattern> patterns;
  patterns.reserve(forms.size());
  for (const std::vector<std::string>& form : forms) patterns.push_back({form, settled});
  return patterns;
}

}  // namespace sbx::seatbelt
