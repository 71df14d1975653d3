#include "daemon/sessions/own_cache.hpp"

#include <fcntl.h>
#include <glob.h>

#include <cstdio>
#include <random>

#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/native.hpp"
#include "policy/catalogue/catalogue.hpp"
#include "policy/files/rule_path.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx {
namespace {

constexpr std::string_view replaced_prefix = ".replaced-";

void link_matches(const Fd& cache, const std::string& place, const std::string& pattern) {
  std::string base = parent_path(pattern);
  while (has_wildcard(base)) base = parent_path(base);
  glob_t found{};
  if (::glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found) == 0) {
    for (const std::string path : std::span(found.gl_pathv, found.gl_pathc))
      link_below(cache, place + path.substr(unescape_wildcards(base).size()), path, false);
  }
  ::globfree(&found);
}

bool is_users_choice(const Policy& policy, const std::string& path) {
  const Decision decision = policy.files.decide(real_path(path), Access::write);
  return decision.allowed && decision.rule->origin != caches_origin &&
         (decision.rule->layer != Layer::profile ||
          !is_within(policy.protection.home, unescape_wildcards(decision.rule->pattern)));
}

Fd open_cache(const std::string& path) {
  ::mkdir(parent_path(path).c_str(), 0700);
  // A command may have put a link or a file in its place.
  if (::mkdir(path.c_str(), 0700) != 0 && ::unlink(path.c_str()) == 0) ::mkdir(path.c_str(), 0700);
  return Fd(::open(path.c_str(), search_only | O_NOFOLLOW | O_CLOEXEC));
}

}  // namespace

void link_below(const Fd& folder, std::string_view place, const std::string& target, bool replaces) {
  Fd directory = duplicate(folder.get());
  std::string name(take_component(place));
  for (; !place.empty(); name = take_component(place)) {
    ::mkdirat(directory.get(), name.c_str(), 0700);
    directory = Fd(::openat(directory.get(), name.c_str(), search_only | O_NOFOLLOW | O_CLOEXEC));
  }
  if (::symlinkat(target.c_str(), directory.get(), name.c_str()) == 0 || errno != EEXIST || !replaces ||
      read_link(directory.get(), name) == target)
    return;
  // The user has come to use the tool since, and their cache is the warmer one.
  const std::string aside = std::string(replaced_prefix) + hexadecimal(std::random_device()(), 8);
  if (::renameat(directory.get(), name.c_str(), folder.get(), aside.c_str()) == 0) [[maybe_unused]]
    const int made = ::symlinkat(target.c_str(), directory.get(), name.c_str());
}

void move_into_own_cache(Environment& environment, const Policy& policy) {
  const std::string& own = policy.own_cache;
  const Fd cache = !own.empty() && policy.files.decide(own, Access::write).allowed ? open_cache(own) : Fd();
  if (!cache) return;
  const Environment given = environment;
  const bool is_moved = variable(given, "XDG_CACHE_HOME").starts_with('/');
  if (!is_users_choice(policy, parent_path(own))) environment["XDG_CACHE_HOME"] = own;
  for (const Cache& one : catalogue().caches) {
    if (one.place.empty() || (is_moved && one.path.starts_with("~/.cache/"))) continue;
    if (one.sharing == Sharing::own && one.variable.empty()) continue;
    Environment used;
    const std::string pattern = expand_path(one.path, {"/", policy.protection.home, &given, &used}).pattern;
    if (pattern.empty()) continue;
    const std::string path = unescape_wildcards(pattern);
    if (one.sharing == Sharing::linked) {
      link_matches(cache, one.place, pattern);
    } else if (one.sharing != Sharing::own) {
      if (host_disk().is_directory(path)) link_below(cache, one.place, path, true);
    } else if (const std::string value = variable(given, one.variable);
               value.empty() ? !is_users_choice(policy, path)
                             : value.starts_with('/') && !is_users_choice(policy, value)) {
      environment[one.variable] = child_path(own, one.place);
    }
  }
}

void sweep_own_cache(const Policy& policy) {
  if (policy.own_cache.empty() || host_disk().link_target(policy.own_cache)) return;
  for (const DirectoryEntry& entry : list_directory(AT_FDCWD, policy.own_cache)) {
    if (entry.name.starts_with(replaced_prefix)) remove_tree(child_path(policy.own_cache, entry.name));
  }
}

}  // namespace sbx
