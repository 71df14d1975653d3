#include "daemon/staging/user_history.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "daemon/secrets/digest.hpp"
#include "policy/git/git_refs.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

constexpr std::size_t sha1_digits = 40;

std::string object_id(std::size_t digits, std::string_view type, std::string_view bytes) {
  return git_object_id(digits == sha1_digits ? Digest::sha1 : Digest::sha256, type, bytes);
}

/// The tree entries that a checkout would turn into this version. Git may write CRLF for the LF that it
/// stores.
std::vector<std::string> entries_for(const Version& version, std::size_t digits) {
  if (version.type == Version::Type::absent) return {""};
  if (version.type == Version::Type::other) return {};
  if (version.type == Version::Type::link) return {"120000 " + object_id(digits, "blob", version.content)};
  const std::string mode = version.type == Version::Type::program ? "100755 " : "100644 ";
  std::vector<std::string> lines = split(version.content, '\n');
  for (std::string& line : lines) {
    if (line.ends_with('\r') && &line != &lines.back()) line.pop_back();
  }
  return {mode + object_id(digits, "blob", version.content),
          mode + object_id(digits, "blob", join(lines, "\n"))};
}

}  // namespace

std::optional<UserHistory::Object> UserHistory::read(const std::string& id) {
  auto object = is_object_id(id) ? reader_(id) : std::nullopt;
  return object && object_id(id.size(), object->type, object->bytes) == id ? object : std::nullopt;
}

const UserHistory::Commit* UserHistory::commit(const std::string& id) {
  const auto [known, is_new] = commits_.try_emplace(id);
  if (!is_new) return known->second ? &*known->second : nullptr;
  auto object = read(id);
  if (object && object->type == "tag" && object->bytes.starts_with("object "))
    object = read(object->bytes.substr(std::string_view("object ").size(), id.size()));
  if (!object || object->type != "commit") return nullptr;
  Commit& found = known->second.emplace();
  for (const std::string& line : split(object->bytes.substr(0, object->bytes.find("\n\n")), '\n')) {
    if (line.starts_with("tree ") && found.tree.empty()) found.tree = line.substr(line.find(' ') + 1);
    if (line.starts_with("parent ")) found.parents.push_back(line.substr(line.find(' ') + 1));
  }
  return &found;
}

std::optional<std::string> UserHistory::entry(const std::string& tree, std::string_view path) {
  const auto [known, is_new] = entries_.try_emplace({tree, std::string(path)});
  if (!is_new) return known->second;
  const auto object = read(tree);
  if (!object || object->type != "tree") return std::nullopt;
  const std::string_view wanted = take_component(path);
  const std::size_t id_size = tree.size() / 2;
  // Each entry is a mode, a blank, a name, a NUL and an id.
  for (std::string_view rest = object->bytes; !rest.empty();) {
    const std::size_t blank = rest.find(' ');
    const std::size_t end = rest.find('\0');
    if (blank > end || end == std::string_view::npos || rest.size() <= end + id_size) return std::nullopt;
    if (rest.substr(blank + 1, end - blank - 1) == wanted) {
      const std::string id = hexadecimal_of(rest.substr(end + 1, id_size));
      if (path.empty()) return known->second = std::string(rest.substr(0, blank + 1)) + id;
      return known->second = rest.starts_with("40000 ") ? entry(id, path) : "";
    }
    rest.remove_prefix(end + 1 + id_size);
  }
  return known->second = "";
}

bool UserHistory::descends(const std::string& later, const std::string& earlier) {
  std::set<std::string> seen{later};
  for (std::deque pending{later}; !pending.empty() && seen.size() < max_commits && !seen.contains(earlier);
       pending.pop_front()) {
    const Commit* found = commit(pending.front());
    for (const std::string& parent : found != nullptr ? found->parents : std::vector<std::string>()) {
      if (seen.insert(parent).second) pending.push_back(parent);
    }
  }
  return seen.contains(earlier);
}

bool UserHistory::holds(const std::string& path, const Version& version) {
  std::map<std::size_t, std::vector<std::string>> wanted;
  const auto has_it = [&](const std::string& id) {
    const Commit* found = commit(id);
    const auto present = found != nullptr ? entry(found->tree, path) : std::nullopt;
    if (!wanted.contains(id.size())) wanted[id.size()] = entries_for(version, id.size());
    return present && contains(wanted[id.size()], *present);
  };
  std::set<std::string> seen;
  std::deque<std::string> pending;
  // What the user has built on a command's commit holds that commit's files too.
  bool is_past_it = false;
  for (const auto& [id, is_users] : tips_) {
    is_past_it = is_past_it || (!is_users && has_it(id));
    if (!is_users) seen.insert(id);
    if (is_users && !is_past_it && seen.insert(id).second) pending.push_front(id);
  }
  for (std::size_t visited = 0; !pending.empty() && visited < max_commits; ++visited, pending.pop_front()) {
    if (has_it(pending.front())) return true;
    const Commit* found = commit(pending.front());
    for (const std::string& parent : found != nullptr ? found->parents : std::vector<std::string>()) {
      if (seen.insert(parent).second) pending.push_back(parent);
    }
  }
  return false;
}

}  // namespace sbx
