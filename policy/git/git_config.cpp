#include "policy/git/git_config.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "policy/lists.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

constexpr std::string_view key_letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-";

/// Each step returns false for what git would reject.
class Reader {
 public:
  explicit Reader(std::string_view text) : rest_(text) {}

  bool read(std::vector<GitSetting>& settings) {
    GitSetting current;
    for (skip(" \t\n"); !rest_.empty(); skip(" \t\n")) {
      if (rest_.front() == '#' || rest_.front() == ';') {
        skip_comment();
      } else if (take('[')) {
        if (!read_header(current)) return false;
      } else {
        if (current.section.empty() || !read_setting(current)) return false;
        settings.push_back(current);
      }
    }
    return true;
  }

 private:
  std::string_view skip(std::string_view letters) {
    const std::string_view skipped = rest_.substr(0, rest_.find_first_not_of(letters));
    rest_.remove_prefix(skipped.size());
    return skipped;
  }
  void skip_comment() { rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size())); }
  bool take(char letter) {
    const bool there = rest_.starts_with(letter);
    if (there) rest_.remove_prefix(1);
    return there;
  }
  /// The end of the text reads as the end of a line.
  char next() {
    const char letter = rest_.empty() ? '\n' : rest_.front();
    take(letter);
    return letter;
  }

  /// The old form `[section.subsection]` stays one name, which is on no list of harmless keys.
  bool read_header(GitSetting& current) {
    current.section = lower_case(skip(std::string(key_letters) + "."));
    current.subsection.reset();
    if (take(']')) return !current.section.empty();
    if (skip(" \t").empty() || !take('"')) return false;
    current.subsection.emplace();
    for (char letter = next(); letter != '"'; letter = next()) {
      if (letter == '\\') letter = next();
      if (letter == '\n') return false;
      *current.subsection += letter;
    }
    return take(']');
  }

  bool read_setting(GitSetting& current) {
    current.key = lower_case(skip(key_letters));
    current.value.reset();
    if (current.key.empty() || current.key.front() < 'a') return false;
    skip(" \t");
    return rest_.empty() || take('\n') || (take('=') && read_value(current.value.emplace()));
  }

  bool read_value(std::string& value) {
    constexpr std::string_view escapes = "\nntb\\\"";
    constexpr std::array<std::string_view, escapes.size()> meanings{"", "\n", "\t", "\b", "\\", "\""};
    std::string blanks;
    for (bool quoted = false;;) {
      const char letter = next();
      if (letter == '\n') return !quoted;
      if (!quoted && (letter == '#' || letter == ';')) {
        skip_comment();
      } else if (!quoted && (letter == ' ' || letter == '\t')) {
        if (!value.empty()) blanks += letter;
      } else if (letter == '\\') {
        const std::size_t escape = escapes.find(next());
        if (escape == std::string_view::npos) return false;
        value.append(std::exchange(blanks, {})).append(meanings.at(escape));
      } else {
        value += std::exchange(blanks, {});
        quoted = quoted != (letter == '"');
        if (letter != '"') value += letter;
      }
    }
  }

  std::string_view rest_;
};

std::string name_of(const GitSetting& setting) {
  return setting.section + (setting.subsection ? ".*." : ".") + setting.key;
}

/// `helper::address` and unknown schemes run a program, and a leading dash can become an option of ssh's.
bool is_plain_address(const std::string& value) {
  constexpr std::array schemes{"https", "http", "ssh", "git", "file"};
  const std::size_t scheme = value.find("://");
  return !value.starts_with('-') && value.find("::") == std::string::npos &&
         value.find("://-") == std::string::npos && value.find('\n') == std::string::npos &&
         (scheme == std::string::npos || contains(schemes, value.substr(0, scheme)));
}

bool is_harmless(const GitSetting& setting) {
  static const std::vector<std::string> plain = split(
      "core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.symlinks "
      "core.ignorecase "
      "core.precomposeunicode core.autocrlf core.eol core.safecrlf core.quotepath core.untrackedcache "
      "core.sparsecheckout "
      "core.sparsecheckoutcone index.sparse index.version extensions.objectformat extensions.refstorage "
      "extensions.relativeworktrees user.name user.email init.defaultbranch pull.rebase pull.ff push.default "
      "push.autosetupremote push.followtags fetch.prune merge.conflictstyle merge.ff rebase.autostash "
      "rebase.autosquash "
      "rerere.enabled gc.auto color.ui advice.detachedhead commit.gpgsign tag.gpgsign "
      "lfs.repositoryformatversion "
      "submodule.active submodule.*.active submodule.*.branch branch.*.merge branch.*.rebase "
      "branch.*.description "
      "branch.*.vscode-merge-base branch.*.gh-merge-base remote.*.fetch remote.*.push remote.*.mirror "
      "remote.*.tagopt "
      "remote.*.prune remote.*.gh-resolved",
      ' ');
  constexpr std::array addresses{"remote.*.url",    "remote.*.pushurl",    "submodule.*.url",
                                 "branch.*.remote", "branch.*.pushremote", "remote.pushdefault"};
  if (setting.section.find('.') != std::string::npos) return false;
  const std::string name = name_of(setting);
  return contains(plain, name) || (contains(addresses, name) && is_plain_address(setting.value.value_or("")));
}

}  // namespace

std::optional<std::vector<GitSetting>> parse_git_config(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at, 2) != "\r\n") plain += text[at];
  }
  std::vector<GitSetting> settings;
  const bool odd = text.size() > max_git_config_bytes ||
                   plain.find_first_of(std::string_view("\0\r\v\f", 4)) != std::string::npos;
  return !odd && Reader(plain).read(settings) ? std::optional(std::move(settings)) : std::nullopt;
}

std::optional<std::string> harm_in_git_change(
    std::string_view before, std::string_view after,
    const std::function<bool(const std::string&)>& is_own_work_tree) {
  auto old_settings = parse_git_config(before);
  auto new_settings = parse_git_config(after);
  if (!old_settings || !new_settings) return "the configuration cannot be read";
  for (auto* settings : {&*old_settings, &*new_settings}) {
    std::erase_if(*settings, [&](const GitSetting& setting) {
      return is_harmless(setting) ||
             (name_of(setting) == "core.worktree" && is_own_work_tree(setting.value.value_or("")));
    });
  }
  // The order counts too, because the last of two settings wins.
  const auto [gone, come] = std::ranges::mismatch(*old_settings, *new_settings);
  if (gone == old_settings->end() && come == new_settings->end()) return std::nullopt;
  const bool added =
      come != new_settings->end() && (gone == old_settings->end() || !contains(*old_settings, *come));
  return name_of(added ? *come : *gone) + " is not among the harmless keys";
}

}  // namespace sbx
