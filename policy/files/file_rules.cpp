#include "policy/files/file_rules.hpp"

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/wildcard.hpp"

namespace sbx {
namespace {

constexpr std::array ladder{Access::read, Access::write, Access::remove};

std::size_t kind_index(Effect effect, Access access) {
  return (static_cast<std::size_t>(effect) * ladder.size()) + static_cast<std::size_t>(access);
}

struct NameHash : std::hash<std::string_view> {
  using is_transparent = void;  // NOLINT(readability-identifier-naming): the standard's name
};
template <typename Value>
using ByName = std::unordered_map<std::string, Value, NameHash, std::equal_to<>>;
using Children = ByName<std::uint32_t>;

/// Wildcards under the plain text with which they end, or else begin, so that a name is tried against few.
class WildcardIndex {
 public:
  std::uint32_t& operator[](std::string_view pattern) {
    constexpr std::string_view special = "*?[]\\";
    const std::string_view tail = pattern.substr(pattern.find_last_of(special) + 1);
    const std::string_view head = pattern.substr(0, pattern.find_first_of(special));
    Side& side = sides_.at(tail.size() >= head.size() ? 0 : 1);
    const std::string_view text = tail.size() >= head.size() ? tail : head;
    if (!contains(side.sizes, text.size())) side.sizes.push_back(text.size());
    return side.by_text[std::string(text)][std::string(pattern)];
  }

  [[nodiscard]] bool empty() const { return sides_[0].sizes.empty() && sides_[1].sizes.empty(); }

  template <typename Visit>
  void for_each_match(std::string_view name, Visit visit) const {
    for (const Side& side : sides_) {
      for (const std::size_t size : side.sizes) {
        if (size > name.size()) continue;
        const auto bucket = side.by_text.find(&side == sides_.data() ? name.substr(name.size() - size)
                                                                     : name.substr(0, size));
        if (bucket == side.by_text.end()) continue;
        for (const auto& [pattern, child] : bucket->second) {
          if (wildcard_matches(pattern, name)) visit(child);
        }
      }
    }
  }

 private:
  struct Side {
    std::vector<std::size_t> sizes;
    ByName<Children> by_text;
  };
  std::array<Side, 2> sides_;
};

struct Node {
  Children literal;
  WildcardIndex wildcard;
  std::uint32_t any_depth = 0;  ///< The child for `**`; 0 is the root, so it means none.
  bool repeats = false;         ///< This node is a `**`.
  std::vector<std::uint32_t> rules;
  std::array<const FileRule*, 2 * ladder.size()> below{};  ///< One rule of each kind that lies deeper.
};

struct Shape {
  std::uint32_t allow_depth = 0;
  bool literal = true;
  bool floating = false;
  bool spares_packages = false;
};

/// Only package managers make these. What is in them is public, such as the `cacert.pem` of pip.
bool is_package_folder(std::string_view name) {
  return name == "node_modules" || name == "site-packages" || name == "dist-packages";
}

void note_below(Node& node, const FileRule& rule) {
  for (const Access access : ladder) {
    const FileRule*& known = node.below.at(kind_index(rule.effect, access));
    if (rule.concerns(access) && (known == nullptr || rule.rank > known->rank)) known = &rule;
  }
}

}  // namespace

struct FileRules::Tree {
  std::vector<FileRule> rules;
  std::vector<Shape> shapes;
  std::vector<Node> nodes{1};

  std::uint32_t descend(std::uint32_t from, std::string_view name) {
    Node& node = nodes[from];
    const auto slot = [&]() -> std::uint32_t& {
      if (name == "**") return node.any_depth;
      return has_wildcard(name) ? node.wildcard[name] : node.literal[unescape_wildcards(name)];
    };
    std::uint32_t& child = slot();
    if (child != 0) return child;
    const auto added = static_cast<std::uint32_t>(nodes.size());
    child = added;
    nodes.emplace_back().repeats = name == "**";
    return added;
  }

  void insert(const FileRule& rule) {
    Shape shape{.literal = !has_wildcard(rule.pattern)};
    std::uint32_t node = 0;
    bool floating = false;
    bool more_follows = false;
    bool names_packages = false;
    std::string_view rest = rule.pattern;
    for (auto name = take_component(rest); !name.empty(); name = take_component(rest)) {
      note_below(nodes[node], rule);
      node = descend(node, name);
      floating = floating || name == "**";
      more_follows = more_follows || (floating && name != "**");
      names_packages = names_packages || (floating && is_package_folder(name));
      if (!floating) ++shape.allow_depth;
    }
    if (more_follows) ++shape.allow_depth;
    shape.floating = floating;
    shape.spares_packages = more_follows && !names_packages && rule.effect == Effect::deny &&
                            rule.access == Access::read && rule.rank == Rank::ordinary &&
                            rule.layer < Layer::child;
    if (nodes[node].repeats) note_below(nodes[node], rule);
    nodes[node].rules.push_back(static_cast<std::uint32_t>(shapes.size()));
    shapes.push_back(shape);
  }
};

std::string Decision::reason() const {
  if (rule != nullptr) return rule->describe();
  return access == Access::read ? "outside the readable roots" : "outside the writable roots";
}

FileRules::FileRules(std::vector<FileRule> rules) {
  auto tree = std::make_shared<Tree>();
  tree->rules = std::move(rules);
  tree->nodes.reserve(2 * tree->rules.size());
  for (const FileRule& rule : tree->rules) tree->insert(rule);
  tree_ = std::move(tree);
}

const std::vector<FileRule>& FileRules::list() const { return tree_->rules; }

bool FileRules::beats(std::size_t allow, std::size_t deny, std::uint32_t depth) const {
  return Place(*tree_, false)
      .beats({static_cast<std::uint32_t>(allow), tree_->shapes.at(allow).allow_depth, 0},
             {static_cast<std::uint32_t>(deny), depth, depth});
}

FileRules::Place FileRules::at(std::string_view real_path) const {
  Place place(*tree_, skips_redaction_);
  for (auto name = take_component(real_path); !name.empty() && !place.nodes_.empty();
       name = take_component(real_path)) {
    place.enter(name);
  }
  return place;
}

FileRules FileRules::without_redaction() const {
  FileRules rules = *this;
  rules.skips_redaction_ = true;
  return rules;
}

bool FileRules::redacts(std::string_view real_path) const {
  FileRules rules = *this;
  rules.skips_redaction_ = false;
  return !rules.decide(real_path, Access::read).allowed &&
         without_redaction().decide(real_path, Access::read).allowed;
}

FileRules::Place::Place(const Tree& tree, bool skips_redaction)
    : tree_(&tree), skips_redaction_(skips_redaction) {
  arrive(0);
}

void FileRules::Place::arrive(std::uint32_t node) {
  // `**` also matches no name at all, so reaching a node reaches the `**` nodes after it.
  for (bool more = true; more && std::ranges::find(nodes_, node) == nodes_.end(); more = node != 0) {
    nodes_.push_back(node);
    for (const std::uint32_t rule : tree_->nodes[node].rules) {
      if (skips_redaction_ && tree_->rules[rule].redacts()) continue;
      if (tree_->shapes[rule].spares_packages && packages_at_ >= tree_->shapes[rule].allow_depth) continue;
      const bool denies = tree_->rules[rule].effect == Effect::deny;
      const Match match{rule, denies ? depth_ : tree_->shapes[rule].allow_depth, depth_};
      if (const auto known = std::ranges::find(matches_, rule, &Match::rule); known != matches_.end()) {
        known->depth = match.depth;
      } else {
        matches_.push_back(match);
      }
    }
    node = tree_->nodes[node].any_depth;
  }
}

void FileRules::Place::enter(std::string_view name) {
  const auto previous = nodes_;
  nodes_.clear();
  ++depth_;
  for (const std::uint32_t index : previous) {
    const Node& node = tree_->nodes[index];
    if (node.repeats) arrive(index);
    if (const auto child = node.literal.find(name); child != node.literal.end()) arrive(child->second);
    node.wildcard.for_each_match(name, [this](std::uint32_t child) { arrive(child); });
  }
  if (is_package_folder(name)) packages_at_ = depth_;
}

FileRules::Place FileRules::Place::child(std::string_view name) const {
  Place place = *this;
  place.enter(name);
  return place;
}

bool FileRules::Place::is(const Match& match, Effect effect, Access access) const {
  const FileRule& rule = tree_->rules[match.rule];
  return rule.effect == effect && rule.concerns(access);
}

bool FileRules::Place::beats(const Match& allow, const Match& deny) const {
  const FileRule& allowing = tree_->rules[allow.rule];
  const FileRule& denying = tree_->rules[deny.rule];
  if (denying.rank == Rank::locked) return allowing.rank == Rank::locked && allow.depth > deny.depth;
  const Shape& denial = tree_->shapes[deny.rule];
  // A guard's own list may make exceptions: by pattern, as for public keys, and from its own `**`.
  if (is_guard(denying.rank) && allowing.rank == denying.rank)
    return denial.floating || allow.depth > deny.depth ||
           (allow.depth == deny.depth && allowing.layer > denying.layer);
  if (is_guard(denying.rank) && !tree_->shapes[allow.rule].literal) return false;
  if (allowing.rank == Rank::essential || allowing.rank == Rank::locked) {
    return allow.depth > deny.first_depth || (allow.depth == deny.first_depth && !denial.literal);
  }
  // Otherwise starting in a folder of keys, which makes that the workspace, would open them.
  if (denying.rank == Rank::credential && allowing.layer == Layer::profile) return false;
  if (denying.layer > allowing.layer || (denying.layer == allowing.layer && denying.rank == Rank::firm))
    return false;
  return allow.depth > deny.depth || (allow.depth == deny.depth && allowing.layer > denying.layer);
}

const FileRule* FileRules::Place::strongest_deny(Access access) const {
  const FileRule* strongest = nullptr;
  std::tuple<bool, bool, bool, std::uint32_t, Layer> best;
  for (const Match& deny : matches_) {
    if (!is(deny, Effect::deny, access)) continue;
    const FileRule& rule = tree_->rules[deny.rule];
    const bool unbeaten = std::ranges::none_of(
        matches_, [&](const Match& allow) { return is(allow, Effect::allow, access) && beats(allow, deny); });
    const std::tuple strength{unbeaten, rule.rank == Rank::locked, is_guard(rule.rank), deny.depth,
                              rule.layer};
    if (strongest == nullptr || strength > best) {
      strongest = &rule;
      best = strength;
    }
  }
  return strongest;
}

Decision FileRules::Place::decide(Access access) const {
  const Match* winner = nullptr;
  for (const Match& allow : matches_) {
    if (!is(allow, Effect::allow, access) || (winner != nullptr && winner->depth > allow.depth)) continue;
    const bool stands = std::ranges::all_of(
        matches_, [&](const Match& deny) { return !is(deny, Effect::deny, access) || beats(allow, deny); });
    if (stands) winner = &allow;
  }
  if (winner != nullptr) return {access, true, &tree_->rules[winner->rule]};
  return {access, false, strongest_deny(access)};
}

std::vector<const FileRule*> FileRules::Place::contenders(Access access) const {
  std::vector<const FileRule*> rules;
  for (const Match& match : matches_) {
    if (tree_->rules[match.rule].concerns(access)) rules.push_back(&tree_->rules[match.rule]);
  }
  return rules;
}

bool FileRules::Place::may_hold(Effect effect, Access access) const {
  return floats_below(effect, access) != nullptr || leads_to(effect, access) != nullptr;
}

const FileRule* FileRules::Place::leads_to(Effect effect, Access access) const {
  return rule_below(effect, access, false);
}
const FileRule* FileRules::Place::floats_below(Effect effect, Access access) const {
  return rule_below(effect, access, true);
}

const FileRule* FileRules::Place::rule_below(Effect effect, Access access, bool floating) const {
  const FileRule* found = nullptr;
  for (const std::uint32_t index : nodes_) {
    const Node& node = tree_->nodes[index];
    const FileRule* rule = node.repeats != floating ? nullptr : node.below.at(kind_index(effect, access));
    if (rule != nullptr && (found == nullptr || rule->rank > found->rank)) found = rule;
  }
  return found;
}

bool FileRules::Place::has_patterns() const {
  return std::ranges::any_of(nodes_, [this](std::uint32_t index) {
    return tree_->nodes[index].repeats || !tree_->nodes[index].wildcard.empty();
  });
}

std::vector<std::string> FileRules::Place::named_entries() const {
  std::vector<std::string> names;
  for (const std::uint32_t index : nodes_) {
    for (const auto& [name, child] : tree_->nodes[index].literal) names.push_back(name);
  }
  return names;
}

}  // namespace sbx
