#include "policy/files/rule_path.hpp"

#include "policy/path.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx {

std::string_view take_variable(std::string_view& text) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  if (!text.starts_with('$')) return {};
  if (const std::size_t close = text.find('}'); text.starts_with("${") && close != std::string_view::npos) {
    const std::string_view name = text.substr(2, close - 2);
    if (!name.empty()) text.remove_prefix(close + 1);
    return name;
  }
  const std::string_view name = text.substr(1, text.find_first_not_of(letters, 1) - 1);
  if (!name.empty()) text.remove_prefix(name.size() + 1);
  return name;
}

ExpandedPath expand_path(std::string_view written, const PathContext& context) {
  std::string pattern;
  if (written == "~" || written.starts_with("~/")) {
    pattern = escape_wildcards(context.home);
    written.remove_prefix(1);
  }
  while (!written.empty()) {
    if (const std::string_view name = take_variable(written); !name.empty()) {
      const std::string value = variable(*context.environment, name);
      context.used->emplace(name, value);
      if (value.empty()) return {"", std::string(name)};
      pattern += escape_wildcards(value);
      continue;
    }
    const std::string_view plain = written.substr(0, written.starts_with('\\') ? 2 : 1);
    pattern += plain;
    written.remove_prefix(plain.size());
  }
  return {tidy_path(absolute_path(escape_wildcards(context.workspace), pattern)), ""};
}

LinkChain resolve_pattern(const Disk& disk, std::string_view pattern) {
  const std::string_view whole = pattern;
  std::string fixed = "/";
  std::string_view name = take_component(pattern);
  for (; !name.empty() && !has_wildcard(name); name = take_component(pattern)) {
    fixed = child_path(fixed, unescape_wildcards(name));
  }
  LinkChain chain = follow_links(disk, fixed);
  chain.target = escape_wildcards(chain.target);
  for (; !name.empty(); name = take_component(pattern)) {
    if (name == "..")
      throw PolicyError("`..` cannot follow a wildcard; write " + printable(whole) + " without it");
    chain.target = child_path(chain.target, name);
  }
  return chain;
}

std::vector<FileRule> resolve_denial(const Disk& disk, FileRule rule) {
  const LinkChain chain = resolve_pattern(disk, rule.pattern);
  rule.pattern = chain.target;
  std::vector<FileRule> rules{rule};
  rule.access = std::max(rule.access, Access::write);
  for (const std::string& link : chain.links) {
    rule.pattern = escape_wildcards(link);
    rules.push_back(rule);
  }
  return rules;
}

}  // namespace sbx
