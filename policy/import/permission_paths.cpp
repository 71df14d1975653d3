#include "policy/import/permission_paths.hpp"

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "policy/import/foreign_rules.hpp"
#include "policy/lists.hpp"
#include "policy/wildcard.hpp"

namespace sbx::importing {

namespace {

/// Unlike the sandbox block, these rules spell the root `//`. A bare name, and one with `/**`, is at any
/// depth.
std::string permission_pattern(const std::string& path) {
  if (path.starts_with("//") || path == "~" || path.starts_with("~/") || path == ".") return path;
  if (path.starts_with('/')) return "." + path;
  const std::size_t slash = path.find('/');
  const std::string rest = path.substr(std::min(slash, path.size()));
  const bool floats =
      !path.starts_with("./") && !path.starts_with("../") && (rest.size() <= 1 || rest == "/**");
  return floats ? "**/" + path : path;
}

bool is_plain_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '-' || letter == '_';
  });
}

/// Patterns that together match every text but these. No allow rule of ours could make the exception, since a
/// denial wins where both match a name.
std::vector<std::string> all_texts_but(const std::vector<std::string>& texts) {
  std::map<std::string, std::set<char>> next_letters;
  for (const std::string& text : texts) {
    next_letters.try_emplace(text);
    for (std::size_t size = 0; size < text.size(); ++size)
      next_letters[text.substr(0, size)].insert(text[size]);
  }
  std::vector<std::string> patterns;
  for (const auto& [start, letters] : next_letters) {
    if (!contains(texts, start)) patterns.push_back(start);
    // A hyphen sorts first, where it is no range.
    patterns.push_back(
        start + (letters.empty() ? "?" : "[!" + std::string(letters.begin(), letters.end()) + "]") + "*");
  }
  return patterns;
}

}  // namespace

void PermissionPaths::read(const JsonNode& rule, const std::string& path, Draft& draft) {
  if (path.starts_with('!')) return except(rule, path.substr(1), draft);
  denials_.push_back({&rule, permission_pattern(path), !path.starts_with('/') && !path.starts_with('~')});
}

void PermissionPaths::except(const JsonNode& rule, std::string name, Draft& draft) {
  constexpr std::size_t longest_name = 255;
  if (name.starts_with("**/")) name.erase(0, 3);
  bool is_kept = is_plain_name(name) && name.size() <= longest_name;
  for (Denial& denial : denials_) {
    const std::string last = denial.pattern.substr(denial.pattern.rfind('/') + 1);
    if (!is_kept || !denial.yields || last == "**" || !wildcard_matches(last, name)) continue;
    const std::size_t star = last.find('*');
    if (last == name) {
      denial.pattern.clear();
    } else if (star != std::string::npos && is_plain_name("x" + std::string(last).erase(star, 1))) {
      denial.exceptions.push_back(name.substr(star, name.size() + 1 - last.size()));
    } else {
      is_kept = false;
    }
  }
  if (!is_kept)
    draft.narrower(
        rule.path,
        "this exception stays denied; sbx makes one only for a plain name, from a name with one *");
}

void PermissionPaths::add_to(Draft& draft, const std::string& setting) const {
  for (const Denial& denial : denials_) {
    if (denial.pattern.empty()) continue;
    if (denial.exceptions.empty())
      add_path(draft, setting, *denial.rule, denial.pattern, PathSyntax::gitignore);
    for (const std::string& part : all_texts_but(denial.exceptions)) {
      const std::string pattern = std::string(denial.pattern).replace(denial.pattern.rfind('*'), 1, part);
      // For a bare `*`, the empty text would leave the folder itself.
      if (!pattern.ends_with('/') && !pattern.ends_with("/.") && !pattern.ends_with("/.."))
        add_path(draft, setting, *denial.rule, pattern, PathSyntax::gitignore);
    }
  }
}

}  // namespace sbx::importing
