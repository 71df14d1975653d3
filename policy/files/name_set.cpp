#include "policy/files/name_set.hpp"

#include <algorithm>

#include "policy/path.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx {

Components components_of(std::string_view path) {
  Components components;
  for (auto name = take_component(path); !name.empty(); name = take_component(path))
    components.push_back(name);
  return components;
}

std::string path_of(const Components& components, std::size_t count) {
  std::string path;
  for (const std::string_view name : std::span(components).first(count)) path.append("/").append(name);
  return path.empty() ? "/" : path;
}

NameSet::NameSet(std::span<const std::string> names) {
  for (const std::string& text : names) {
    Name name = split(lower_case(text), '/');
    longest_ = std::max(longest_, name.size());
    if (has_wildcard(name.front())) {
      wild_.push_back(std::move(name));
    } else {
      plain_.emplace(name.front(), name);
    }
  }
}

template <typename Visit>
void NameSet::for_each_at(const Components& path, std::size_t begin, Visit visit) const {
  const std::string first = lower_case(path[begin]);
  const auto try_rest = [&](const Name& name) {
    for (std::size_t at = 1; at < name.size() && begin + at < path.size(); ++at) {
      if (!wildcard_matches(name[at], lower_case(path[begin + at]))) return;
    }
    visit(name.size());
  };
  for (auto [entry, end] = plain_.equal_range(first); entry != end; ++entry) try_rest(entry->second);
  for (const Name& name : wild_) {
    const bool may_match = name.front().front() == '*' || name.front().front() == first.front();
    if (may_match && wildcard_matches(name.front(), first)) try_rest(name);
  }
}

std::optional<NameSet::Match> NameSet::find(const Components& path, std::size_t depth) const {
  std::optional<Match> found;
  for (std::size_t begin = depth - std::min(depth, longest_); begin < path.size() && !found; ++begin) {
    for_each_at(path, begin, [&](std::size_t size) {
      if (begin + size > depth && begin + size <= path.size()) found = {begin, begin + size};
    });
  }
  return found;
}

bool NameSet::ends(const Components& path) const { return !path.empty() && find(path, path.size() - 1); }

bool NameSet::leads_on(const Components& path) const {
  bool found = false;
  for (std::size_t begin = path.size() - std::min(path.size(), longest_); begin < path.size(); ++begin)
    for_each_at(path, begin, [&](std::size_t size) { found = found || begin + size > path.size(); });
  return found;
}

}  // namespace sbx
