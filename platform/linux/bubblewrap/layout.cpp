#include "platform/linux/bubblewrap/layout.hpp"

#include <fcntl.h>
#include "platform/linux/bubblewrap/host_sockets.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/wildcard.hpp"

namespace sbx {
namespace {

bool is_built_in(const FileRule& rule) { return rule.layer == Layer::profile; }

/// The path of a rule that covers just one tree.
std::optional<std::string> tree_of(std::string_view pattern) {
  while (pattern.ends_with("/**")) pattern.remove_suffix(3);
  if (has_wildcard(pattern)) return std::nullopt;
  return pattern.empty() ? "/" : unescape_wildcards(pattern);
}

std::string part_before_wildcards(std::string_view pattern) {
  std::string path = "/";
  for (auto name = take_component(pattern); !name.empty() && !has_wildcard(name);
       name = take_component(pattern))
    path = child_path(path, unescape_wildcards(name));
  return path;
}

}  // namespace

Layout::Layout(const Confinement& confinement) {
  for (const FileRule& rule : confinement.files.list()) check_form(rule, confinement.files);
  for (const FileRule& rule : confinement.network.sockets.list()) {
    if (const std::string name = socket_of_key(rule.pattern);
        rule.effect == Effect::allow && name.starts_with('@')) {
      objections_.push_back(
          "allowUnixSockets " + name + " (" + rule.origin +
          "): an abstract socket is out of reach of the run's network; name a socket's path");
    }
  }
  // A pattern that was refused could take long to walk.
  if (!objections_.empty()) return;
  rules_ = rules_with_sockets(confinement);
  plan_.emplace(rules_);
  std::vector<FileRule> checked = confinement.files.list();
  std::ranges::copy_if(confinement.network.sockets.list(), std::back_inserter(checked),
                       [](const FileRule& rule) { return rule.rank == Rank::locked; });
  for (const FileRule& rule : checked) {
    if (const auto path = tree_of(rule.pattern))
      rule.effect == Effect::allow ? check_allowance(rule, *path) : check_denial(rule, *path);
  }
}

void Layout::object(const FileRule& rule, std::string_view why) {
  const std::string sentence = rule.describe() + ": " + std::string(why);
  if (!contains(objections_, sentence)) objections_.push_back(sentence);
}

void Layout::check_form(const FileRule& rule, const FileRules& rules) {
  const FileRules::Place place = rules.at(part_before_wildcards(rule.pattern));
  if (const Decision removal = place.decide(Access::remove);
      !removal.allowed && place.decide(Access::write).allowed) {
    object(*removal.rule,
           is_built_in(*removal.rule)
               ? "a mount cannot allow writing without deleting; use another profile"
               : "a mount cannot allow writing without deleting; use denyWrite, or remove the rule");
  }
  if (is_built_in(rule) || rule.rank == Rank::device || tree_of(rule.pattern)) return;
  if (rule.effect == Effect::allow || place.decide(rule.access).allowed ||
      place.may_hold(Effect::allow, rule.access))
    object(rule, "mounts cannot follow a pattern to later files; name each path, or their folder");
}

void Layout::check_allowance(const FileRule& rule, const std::string& path) {
  // A grant was checked when it was made. If its folder has gone since, it only gives nothing.
  const bool is_written = !is_built_in(rule) && rule.layer < Layer::grant && rule.rank != Rank::device;
  if (is_written && view_of(rules_.at(path)) == View::writable && plan_->view_at(path) != View::writable)
    object(
        rule,
        "only a path that exists, outside /proc, can be opened for writing; create it, or remove the rule");
}

void Layout::check_denial(const FileRule& rule, const std::string& path) {
  const bool locked = rule.rank == Rank::locked;
  const View most = std::max(view_of(rules_.at(path)),
                             rule.access == Access::read || locked ? View::hidden : View::readable);
  const View view = plan_->view_at(path);
  if (view <= most) {
    const Mount& mount = plan_->mount_over(path);
    const bool is_own = mount.path != "/" && (plan_->view_at(parent_path(mount.path)) > view);
    const bool is_folder = mount.kind == Mount::Kind::hidden_folder;
    if (view == most && is_own && (locked ? !is_folder : !is_built_in(rule))) vital_mounts_.push_back(mount);
    return;
  }
  const bool is_link = read_link(AT_FDCWD, path).has_value();
  if (is_built_in(rule) && !locked) {
    if (view == View::writable && !is_link && rule.rank == Rank::code) unguarded_.push_back(path);
  } else if (is_link) {
    // It is judged by its target, which has a rule of its own.
    if (view == View::writable)
      object(rule, "a mount cannot hold a link in place; name its target, or deny writing its folder");
  } else if (!locked || (most != View::hidden && view == View::writable)) {
    object(rule, "only a path that exists, outside /proc, can be guarded; create it, or remove the rule");
  } else if (view == View::writable) {
    // A file of sbx's that is hidden lies in such a folder.
    if (rule.access == Access::read) folders_to_make_.push_back(path);
  }
}

}  // namespace sbx
