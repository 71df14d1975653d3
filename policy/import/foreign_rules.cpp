#include "policy/import/foreign_rules.hpp"

#include <vector>
#include "policy/network/host.hpp"
#include "policy/pasted_text.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx::importing {
namespace {

constexpr std::size_t max_path_bytes = 4096;
constexpr std::size_t nowhere = std::string::npos;

bool denies(const std::string& setting) { return setting.find(".den") != nowhere; }

std::string escaped(const std::string& path, PathSyntax syntax) {
  std::string_view special = "\\";
  if (syntax == PathSyntax::globs) special = "\\$";
  if (syntax == PathSyntax::literal) special = "\\$*?[";
  if (syntax == PathSyntax::gitignore) special = "$";
  std::string pattern;
  bool is_escaped = false;
  for (const char letter : path) {
    if (!is_escaped && special.find(letter) != nowhere) pattern += '\\';
    is_escaped = syntax == PathSyntax::gitignore && !is_escaped && letter == '\\';
    pattern += letter;
  }
  return pattern;
}

/// sbx refuses `~name`, `!name` and blanks at either end as likely mistakes; elsewhere they are plain names.
std::string with_plain_ends(std::string path) {
  const bool names_a_user = path.starts_with('~') && path != "~" && !path.starts_with("~/");
  if (names_a_user || path.starts_with('!') || trim(path.substr(0, 1)).empty()) path.insert(0, "./");
  if (trim(path) != path) path += '/';
  return path;
}

/// Where the first `{a,b}` starts. sbx refuses one even with escapes.
std::size_t find_alternatives(const std::string& path) {
  for (std::size_t open = path.find('{'); open != nowhere; open = path.find('{', open + 1)) {
    const std::size_t close = path.find('}', open);
    if (close != nowhere && path.find(',', open) < close) return open;
  }
  return nowhere;
}

/// Where the first `**` is that shares its name with other text, as in `**.pem`.
std::size_t find_joined_stars(const std::string& path) {
  for (std::size_t at = path.find("**"); at != nowhere; at = path.find("**", at + 2)) {
    if ((at > 0 && path[at - 1] != '/') || (at + 2 < path.size() && path[at + 2] != '/')) return at;
  }
  return nowhere;
}

void add_denial(Draft& draft, const std::string& setting, const JsonNode& source, std::string pattern) {
  if (const std::string flaw = flaw_in_denied_path(pattern); !flaw.empty()) source.fail(flaw);
  if (find_alternatives(pattern) != nowhere) draft.narrower(source.path, "? stands for the brace");
  for (std::size_t at = find_alternatives(pattern); at != nowhere; at = find_alternatives(pattern)) {
    pattern[at] = '?';
  }
  if (const std::size_t stars = find_joined_stars(pattern); stars != nowhere) {
    draft.add(setting, std::string(pattern).replace(stars, 2, "*/**/*"));
    pattern.erase(stars, 1);
    if (find_joined_stars(pattern) != nowhere)
      draft.cannot_enforce(source, "only the first ** inside a name crosses directories");
  }
  draft.add(setting, pattern);
}

void add_allowance(Draft& draft, const std::string& setting, const JsonNode& source,
                   const std::string& pattern) {
  if (find_alternatives(pattern) != nowhere) {
    draft.narrower(source.path, "left out, because sbx takes no path with {a,b}");
    return;
  }
  if (find_joined_stars(pattern) != nowhere)
    draft.narrower(source.path, "** crosses directories only where it stands alone between slashes");
  if (setting == "filesystem.allowWrite" && has_wildcard(pattern))
    draft.wider(source.path, "sbx applies this pattern on Linux too, where sandbox-runtime skips it");
  draft.add(setting, pattern);
}

}  // namespace

void add_path(Draft& draft, const std::string& setting, const JsonNode& source, std::string path,
              PathSyntax syntax) {
  if (trim(path).empty()) source.fail("an empty path; write \".\" for the workspace");
  if (syntax == PathSyntax::globs_and_variables) path = std::string(trim(path));
  // `dir/**` means `dir` there, and only a rule without wildcards can open a guard.
  if (syntax != PathSyntax::literal && path.ends_with("/**"))
    path.resize(path == "/**" ? 1 : path.size() - 3);
  while (path.starts_with("//")) path.erase(0, 1);
  const std::string pattern = with_plain_ends(escaped(path, syntax));
  if (pattern.size() > max_path_bytes) source.fail("longer than " + counted(max_path_bytes, "byte"));
  const bool is_srts = syntax == PathSyntax::globs || syntax == PathSyntax::globs_and_variables;
  if (is_srts && (path.find("[!") != nowhere || path.find("[^") != nowhere))
    draft.wider(source.path, "sbx may match other names with a negated set; try it with `sbxctl check`");
  denies(setting) ? add_denial(draft, setting, source, pattern)
                  : add_allowance(draft, setting, source, pattern);
}

void add_paths(Draft& draft, const std::string& setting, const JsonNode& list, PathSyntax syntax) {
  for (const JsonNode& item : list.as_list()) {
    if (item.type != JsonNode::Type::object) {
      add_path(draft, setting, item, item.as_string(), syntax);
      continue;
    }
    item.only({"path", "literal"});
    add_path(draft, setting, item, item.require("path").as_string(),
             item.require("literal").as_boolean() ? PathSyntax::literal : syntax);
  }
}

std::vector<std::string> one_or_more(const JsonNode& node) {
  return node.type == JsonNode::Type::list ? node.as_strings() : std::vector{node.as_string()};
}

void add_host(Draft& draft, const std::string& setting, const JsonNode& source, const std::string& host) {
  try {
    HostPattern::parse(host, denies(setting));
    draft.add(setting, host);
  } catch (const PolicyError& error) {
    denies(setting) ? draft.cannot_enforce(source, error.what())
                    : draft.narrower(source.path, std::string("left out: ") + error.what());
  }
}

}  // namespace sbx::importing
