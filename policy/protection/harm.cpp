#include "policy/protection/harm.hpp"

#include <regex.h>

#include <algorithm>
#include <memory>

#include "policy/catalogue/catalogue.hpp"
#include "policy/git/git_directory.hpp"
#include "policy/json/json_node.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/policy_error.hpp"
#include "policy/protection/git_harm.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx {
namespace {

const HarmlessRule* rule_for(const std::string& path, std::string_view program) {
  const auto& rules = catalogue().harmless;
  const auto rule = std::ranges::find_if(rules, [&](const HarmlessRule& one) {
    return (one.program.empty() || one.program == program) && NameSet(one.files).ends(components_of(path));
  });
  return rule == rules.end() ? nullptr : &*rule;
}

/// Nothing unless every reader would take the text as we do. They differ on what ends a comment.
std::optional<JsonNode> parse_settings(const std::string& text) {
  for (std::size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1)) {
    if (text.substr(at, 2) != "\r\n") return std::nullopt;
  }
  if (text.find("\u2028") != std::string::npos || text.find("\u2029") != std::string::npos)
    return std::nullopt;
  try {
    return parse_json_file(trim(text).empty() ? "{}" : text, "");
  } catch (const PolicyError&) {
    return std::nullopt;
  }
}

using Leaves = std::map<std::string, std::tuple<JsonNode::Type, bool, double, std::string>>;

void add_leaves(const JsonNode& node, const std::string& place, Leaves& leaves) {
  leaves[place] = {node.type, node.boolean, node.number, node.string};
  for (const JsonNode& child : node.children) {
    const auto index = node.type == JsonNode::Type::list ? &child - node.children.data() : 0;
    add_leaves(child, place + '\0' + std::to_string(index) + shell_word(child.key), leaves);
  }
}

/// All but the harmless members. One such as `[python]` holds settings of its own.
void add_risky_members(const JsonNode& object, const std::vector<std::string>& harmless,
                       const std::string& place, Leaves& leaves) {
  if (object.type != JsonNode::Type::object) return add_leaves(object, place, leaves);
  for (const JsonNode& member : object.children) {
    const auto matches = [&](const std::string& key) { return wildcard_matches(key, member.key); };
    if (place.empty() && member.key.starts_with('[') && member.key.ends_with(']')) {
      add_risky_members(member, harmless, member.key, leaves);
    } else if (std::ranges::none_of(harmless, matches)) {
      add_leaves(member, place + member.key, leaves);
    }
  }
}

std::optional<Harm> harm_in_keys(const JsonNode& before, const JsonNode& after, const HarmlessRule& rule) {
  Leaves old_leaves;
  Leaves new_leaves;
  add_risky_members(before, *rule.keys, "", old_leaves);
  add_risky_members(after, *rule.keys, "", new_leaves);
  const auto [gone, come] = std::ranges::mismatch(old_leaves, new_leaves);
  if (gone == old_leaves.end() && come == new_leaves.end()) return std::nullopt;
  const bool is_new = come != new_leaves.end() && (gone == old_leaves.end() || come->first <= gone->first);
  return Harm{{Reason::risky_key, split((is_new ? come : gone)->first, '\0').front()}};
}

bool has_only_lines(const std::string& text, const std::string& expression) {
  constexpr std::size_t longest_line = 1024;
  regex_t compiled{};
  if (::regcomp(&compiled, ("^(" + expression + ")$").c_str(), REG_EXTENDED | REG_NOSUB) != 0) return false;
  const std::unique_ptr<regex_t, void (*)(regex_t*)> owner(&compiled, ::regfree);
  return std::ranges::all_of(split(text, '\n'), [&](std::string line) {
    if (line.ends_with('\r')) line.pop_back();
    return line.size() <= longest_line && ::regexec(&compiled, line.c_str(), 0, nullptr, 0) == 0;
  });
}

std::optional<Harm> harm_by_rule(const ProposedChange& change, const HarmlessRule& rule) {
  const bool is_json = change.path.ends_with(".json");
  for (const std::string* text : {&change.before.content, &change.after.content}) {
    const bool must_parse = is_json && (rule.keys || text == &change.after.content);
    if (contains(*text, '\0') || (must_parse && !parse_settings(*text))) return Harm{{Reason::unparsable}};
    const std::string lowered = lower_case(*text);
    for (const std::string& word : rule.without) {
      if (lowered.find(lower_case(word)) != std::string::npos) return Harm{{Reason::risky_word, word}};
    }
    if (!rule.lines.empty() && !has_only_lines(*text, rule.lines)) return Harm{{Reason::risky_line}};
  }
  if (!rule.keys) return std::nullopt;
  return harm_in_keys(parse_settings(change.before.content).value(),
                      parse_settings(change.after.content).value(), rule);
}

/// Git takes all of the line for the path, where we would pass over blanks.
std::optional<std::string> exact_line(const Version& version, std::string_view prefix) {
  std::string_view text = version.content;
  if (text.ends_with('\n')) text.remove_suffix(1);
  if (!text.starts_with(prefix) || printable(text) != text) return std::nullopt;
  text.remove_prefix(prefix.size());
  return !text.empty() && trim(text) == text ? std::optional(std::string(text)) : std::nullopt;
}

std::optional<Harm> harm_in_pointer(const ProposedChange& change, const Protector& protector) {
  const std::string& tree = change.found.holder;
  const auto line = exact_line(change.after, "gitdir: ");
  if (!line || is_within(protector.protection().workspace, tree)) return Harm{{Reason::other_repository}};
  const LinkChain chain = follow_links(protector.disk(), absolute_path(tree, *line));
  const auto is_scratch = [&](const std::string& step) { return protector.is_scratch(step); };
  // The workspace's own git directory may lie anywhere.
  const bool is_the_users = protector.disk().exists(chain.target) &&
                            !protector.is_free(common_directory_of(protector.disk(), chain.target)) &&
                            is_git_directory(protector.disk(), chain.target);
  if ((is_scratch(chain.target) && !is_the_users) || std::ranges::any_of(chain.links, is_scratch) ||
      is_within(chain.target, "/proc") || (!chain.links.empty() && is_within(chain.links.front(), "/proc")))
    return Harm{{Reason::scratch_repository}};
  return harm_in_new_repository(tree, chain.target, protector);
}

std::optional<Harm> harm_in_work_tree_file(const ProposedChange& change, const Protector& protector) {
  const std::string& directory = change.found.holder;
  if (base_name(parent_path(directory)) != "worktrees" || !is_git_directory(protector.disk(), directory))
    return Harm{{Reason::other_directory}};
  // Git removes these when it prunes a work tree that is gone.
  if (change.after.type == Version::Type::absent) return std::nullopt;
  const auto line = exact_line(change.after, "");
  if (change.found.kind == ProtectedPath::Kind::git_common)
    return line == "../.." ? std::nullopt : std::optional(Harm{{Reason::other_directory}});
  const std::string entry = line ? real_entry(protector.disk(), absolute_path(directory, *line)) : "/";
  if (protector.rules().decide(parent_path(entry), Access::remove).allowed) return std::nullopt;
  return Harm{{Reason::closed_work_tree}};
}

}  // namespace

std::optional<Harm> harm_in(const ProposedChange& change, const Protector& protector,
                            const NetworkRules& network) {
  if (change.before.type == Version::Type::other || change.after.type == Version::Type::other)
    return Harm{{Reason::not_plain}};
  if (change.before == change.after) return std::nullopt;
  if (change.before.type == Version::Type::link || change.after.type == Version::Type::link)
    return Harm{{Reason::link}};
  if (change.path == change.found.root) {
    switch (change.found.kind) {
      case ProtectedPath::Kind::git_config: return harm_in_git_config(change, protector, network);
      case ProtectedPath::Kind::git_pointer: return harm_in_pointer(change, protector);
      case ProtectedPath::Kind::git_common:
      case ProtectedPath::Kind::git_back: return harm_in_work_tree_file(change, protector);
      default: break;
    }
  }
  const HarmlessRule* rule = rule_for(change.path, change.program);
  return rule != nullptr ? harm_by_rule(change, *rule) : Harm{};
}

bool has_harmless_rule(const std::string& path, std::string_view program) {
  return rule_for(path, program) != nullptr;
}

bool leads_to_harmless_file(const std::string& folder) {
  return std::ranges::any_of(catalogue().harmless, [&](const HarmlessRule& rule) {
    return NameSet(rule.files).leads_on(components_of(folder));
  });
}

std::optional<Harm> harm_in_new_repository(const std::string& tree, const std::string& directory,
                                           const Protector& protector) {
  const Disk& disk = protector.disk();
  for (const std::string& path : protector.named_from(tree, directory)) {
    if (is_within(path, tree) && !is_within(path, directory) && disk.exists(path))
      return Harm{{Reason::already_named, path}};
  }
  return std::nullopt;
}

std::string without_new_commands(std::string_view name, std::string_view text, std::string_view earlier) {
  const std::vector<std::string> known = split(earlier, '\n');
  std::vector<std::string> lines = split(text, '\n');
  std::erase_if(lines, [&](const std::string& line) {
    // No other command of a to-do list starts like `exec`. A merge strategy with a slash is a program's path.
    const bool runs = name == git_sequence_files.front()
                          ? trim(line).starts_with('x') || trim(line).starts_with("ex")
                          : contains(line, '/');
    return runs && !contains(known, line);
  });
  return join(lines, "\n");
}

}  // namespace sbx
