#include "platform/seatbelt/rule_filters.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>

#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx::seatbelt {
namespace {

PathPattern as_on_disk(const std::string& text, const ExistingPart& existing_part) {
  PathPattern pattern = PathPattern::of(text);
  const PathPattern existing = PathPattern::of(escape_wildcards(existing_part(pattern.fixed_path())));
  pattern.settled = std::min(existing.names.size(), pattern.names.size());
  std::copy_n(existing.names.begin(), pattern.settled, pattern.names.begin());
  return pattern;
}

/// How many names come before a `**` below which directories can be moved out of the pattern. Nothing
/// leaves one that stands at the root.
std::size_t names_in_place(const PathPattern& pattern) {
  const auto& names = pattern.names;
  const auto named = std::ranges::find_if(names, [](const std::string& name) { return name != "**"; });
  return static_cast<std::size_t>(std::find(named, names.end(), "**") - names.begin());
}

bool is(const FileRule& rule, Effect effect, Access access) {
  return rule.effect == effect && rule.concerns(access);
}

/// Such an allowance is judged by a denial's first match alone, so one that stands at its root stands below.
bool stands_throughout(const FileRule& allow, const FileRule& deny, Access access) {
  if ((allow.rank != Rank::essential && allow.rank != Rank::locked) || deny.rank == Rank::locked ||
      has_wildcard(allow.pattern))
    return false;
  const FileRules pair({allow, deny});
  const FileRules::Place root = pair.at(unescape_wildcards(allow.pattern));
  return root.contenders(access).size() == 2 && root.decide(access).allowed;
}

std::string before_any_depth(const std::string& pattern) { return pattern.substr(0, pattern.find("/**")); }

/// Repeating one on a part of a tree, as on the JSON files below `config`, would deny far more than was
/// meant.
bool can_follow(const FileRule& denial, const FileRules& rules) {
  const std::string root = before_any_depth(denial.pattern);
  const std::string_view tail = std::string_view(denial.pattern).substr(root.size());
  // The built-in ones are among the weaker guards.
  if (denial.effect != Effect::deny || denial.layer == Layer::profile || root.empty() ||
      !tail.starts_with("/**/") || tail.find("/**", 1) != std::string_view::npos)
    return false;
  return std::ranges::any_of(rules.list(), [&](const FileRule& rule) {
    return is(rule, Effect::allow, Access::write) && is_within(rule.pattern, root);
  });
}

std::string objection(const FileRule& rule, const std::string& why) {
  return printable("Seatbelt cannot enforce " + rule.describe() + ": " + why);
}

}  // namespace

std::vector<FileRule> denials_that_follow(const FileRules& rules) {
  std::set<std::string> trees;
  for (const FileRule& rule : rules.list()) {
    if (is(rule, Effect::allow, Access::write) && !is_within(rule.pattern, "/dev"))
      trees.insert(rule.pattern == "/" ? "" : before_any_depth(rule.pattern));
  }
  std::vector<FileRule> repeated;
  for (const FileRule& denial : rules.list()) {
    if (!can_follow(denial, rules)) continue;
    const std::string root = before_any_depth(denial.pattern);
    for (const std::string& tree : trees) {
      if (!tree.empty() && is_within(tree, root)) continue;
      repeated.push_back(denial);
      repeated.back().pattern.replace(0, root.size(), tree);
    }
  }
  return repeated;
}

RuleFilters::RuleFilters(FileRules rules, const ExistingPart& existing_part) : rules_(std::move(rules)) {
  patterns_.reserve(rules_.list().size());
  for (const FileRule& rule : rules_.list()) {
    if (is(rule, Effect::allow, Access::write)) writers_.push_back(patterns_.size());
    patterns_.push_back(as_on_disk(rule.pattern, existing_part));
  }
  // Where no command can make a name, none can choose its spelling, and a plain filter will do.
  for (PathPattern& pattern : patterns_) {
    const auto overlaps = [&](std::size_t writer) { return patterns_[writer].overlaps(pattern); };
    if (pattern.is_literal() && std::ranges::none_of(writers_, overlaps))
      pattern.settled = pattern.names.size();
  }
}

std::vector<PathPattern> RuleFilters::obstacles(std::size_t allow, std::size_t deny, Access access) const {
  const PathPattern& pattern = patterns_[deny];
  if (!is(rules_.list()[deny], Effect::deny, access) || !pattern.overlaps(patterns_[allow])) return {};
  if (pattern.floats() && stands_throughout(rules_.list()[allow], rules_.list()[deny], access)) return {};
  // A denial that wins at one depth wins at all greater ones, and past the allowance's own nothing changes.
  const std::size_t least = pattern.least_depth();
  const std::size_t last = pattern.floats() ? std::max(least, patterns_[allow].names.size() + 1) : least;
  for (std::size_t depth = least; depth <= last; ++depth) {
    if (!rules_.beats(allow, deny, static_cast<std::uint32_t>(depth))) return pattern.from_depth(depth);
  }
  return {};
}

Filters RuleFilters::clonable() const {
  std::vector<PathPattern> trees;
  for (const std::size_t allow : writers_) {
    bool hides = is_within(rules_.list()[allow].pattern, "/dev");
    for (std::size_t deny = 0; deny < patterns_.size() && !hides; ++deny)
      hides = !obstacles(allow, deny, Access::read).empty();
    if (!hides) trees.push_back(patterns_[allow]);
  }
  return path_filters(trees, Extent::tree, Effect::allow);
}

Filters RuleFilters::allowed(Access access) const {
  std::map<Filters, std::vector<PathPattern>> by_obstacles;
  for (std::size_t allow = 0; allow < patterns_.size(); ++allow) {
    if (!is(rules_.list()[allow], Effect::allow, access)) continue;
    std::vector<PathPattern> denied;
    for (std::size_t deny = 0; deny < patterns_.size(); ++deny)
      append(denied, obstacles(allow, deny, access));
    by_obstacles[path_filters(denied, Extent::tree, Effect::deny)].push_back(patterns_[allow]);
  }
  Filters filters;
  for (const auto& [denied, patterns] : by_obstacles) {
    const Filters wanted = path_filters(patterns, Extent::tree, Effect::allow);
    append(filters, denied.empty() ? wanted : Filters{except(any_of(wanted), denied)});
  }
  return filters;
}

bool RuleFilters::may_be_written(const PathPattern& entry) const {
  return std::ranges::any_of(writers_, [&](std::size_t writer) {
    const PathPattern& tree = patterns_[writer];
    return tree.overlaps(entry) && (entry.floats() || tree.least_depth() <= entry.names.size());
  });
}

Filters RuleFilters::ways(Access access) const {
  std::vector<PathPattern> named;
  std::vector<PathPattern> matched;
  for (std::size_t deny = 0; deny < patterns_.size(); ++deny) {
    const FileRule& rule = rules_.list()[deny];
    if (!is(rule, Effect::deny, access)) continue;
    if (!has_wildcard(rule.pattern) && rules_.decide(unescape_wildcards(rule.pattern), access).allowed)
      continue;
    const PathPattern pattern = patterns_[deny].trimmed();
    for (std::size_t count = 1; count < pattern.names.size(); ++count) {
      PathPattern way = pattern.first(count);
      if (way.names.back() != "**" && may_be_written(way))
        (way.is_literal() ? named : matched).push_back(std::move(way));
    }
  }
  Filters filters = path_filters(named, Extent::entry, Effect::deny);
  // A pattern also matches plain files, which lead nowhere. One that is named may, as a `.git` file does.
  if (!matched.empty()) {
    filters.push_back(
        except(any_of(path_filters(matched, Extent::entry, Effect::deny)), {"(vnode-type REGULAR-FILE)"}));
  }
  return filters;
}

bool RuleFilters::can_be_carried_off(std::size_t deny) const {
  const PathPattern pattern = patterns_[deny].trimmed();
  return rules_.list()[deny].effect == Effect::deny && names_in_place(pattern) < pattern.names.size() &&
         std::ranges::any_of(
             writers_, [&](std::size_t writer) { return patterns_[writer].overlaps(pattern); });
}

std::vector<std::string> RuleFilters::objections() const {
  std::vector<std::string> sentences;
  for (std::size_t index = 0; index < patterns_.size(); ++index) {
    const FileRule& rule = rules_.list()[index];
    try {
      path_filters({patterns_[index]}, Extent::tree, rule.effect);
    } catch (const Unwritable& problem) {
      sentences.push_back(objection(rule, problem.what() + std::string("; name a folder above it")));
    }
    // The built-in ones are among the weaker guards.
    if (rule.layer != Layer::profile && can_be_carried_off(index) && !can_follow(rule, rules_)) {
      sentences.push_back(objection(rule,
                                    "a command could move a folder out from under the `**`; name the paths, "
                                    "or start the pattern with it, as in **/.env"));
    }
  }
  return sentences;
}

}  // namespace sbx::seatbelt
