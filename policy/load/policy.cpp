#include "policy/load/policy.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "policy/files/rule_path.hpp"
#include "policy/lists.hpp"
#include "policy/load/amendment.hpp"
#include "policy/load/narrowing.hpp"
#include "policy/load/network_layers.hpp"
#include "policy/load/outside_programs.hpp"
#include "policy/load/profiles.hpp"
#include "policy/load/protection_layers.hpp"
#include "policy/load/toolchains.hpp"
#include "policy/load/undo_scope.hpp"
#include "policy/path.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx {
namespace {

/// Turns written rules into rules on real paths.
class RuleResolver {
 public:
  RuleResolver(const Setting& setting, const Disk& disk, Policy& policy)
      : setting_(setting), disk_(disk), warnings_(policy.warnings), inputs_(policy.inputs) {}

  void add(const Document& document) {
    for (const WrittenRule& written : document.rules) {
      const bool built_in = document.layer == Layer::profile;
      if (built_in && !applies_here(written.path)) continue;
      const bool every_home = built_in && written.effect == Effect::deny && written.path.starts_with('~');
      for (const std::string& home : setting_.homes) {
        add(written, document, home);
        if (!every_home) break;
      }
    }
  }

  void add(FileRule rule) {
    if (rule.effect == Effect::deny) {
      for (const FileRule& resolved : resolve_denial(disk_, rule)) keep(resolved);
      return;
    }
    const LinkChain chain = resolve_pattern(disk_, rule.pattern);
    rule.pattern = chain.target;
    if (chain.links.empty()) return keep(rule);
    linked_allows_.emplace_back(std::move(rule), chain.links);
  }

  /// The rules so far, with every link followed. A project's denials are left out, or it could make a link
  /// that it ships look safe.
  [[nodiscard]] FileRules widest() const {
    std::vector<FileRule> all = rules_;
    std::erase_if(all, [](const FileRule& rule) {
      return rule.layer == Layer::project && rule.effect == Effect::deny;
    });
    for (const auto& [rule, links] : linked_allows_) all.push_back(rule);
    return FileRules(std::move(all));
  }

  /// An allow rule is not followed through a link that commands can write: they could point it anywhere.
  FileRules finish() {
    const FileRules with_all = widest();
    for (const auto& [rule, links] : linked_allows_) {
      const auto planted = std::ranges::find_if(links, [&](const std::string& link) {
        return with_all.decide(parent_path(link), Access::write).allowed &&
               with_all.decide(link, Access::write).allowed;
      });
      if (planted == links.end()) {
        keep(rule);
      } else if (rule.layer != Layer::profile) {
        warnings_.push_back(printable(rule.origin + ": " + rule.key() +
                                      " is left out, because it leads through " + *planted +
                                      ", a link that commands can change; name " + rule.pattern + " itself"));
      }
    }
    return FileRules(std::move(rules_));
  }

 private:
  /// A built-in rule is left out if it is for macOS alone, or if its variable names no folder of the tool's
  /// own.
  bool applies_here(std::string_view path) {
    if (path.starts_with("~/Library/")) return has_library_;
    if (!path.starts_with('$')) return true;
    const std::string name(path.substr(1, path.find('/') - 1));
    const std::string value = inputs_[name] = variable(setting_.environment, name);
    const std::string whole = tidy_path(value + std::string(path.substr(name.size() + 1)));
    return value.starts_with('/') && !is_within(whole, "/dev/null") &&
           !is_within(setting_.homes.front(), whole);
  }

  void add(const WrittenRule& written, const Document& document, const std::string& home) {
    const ExpandedPath path =
        expand_path(written.path, {setting_.workspace, home, &setting_.environment, &inputs_});
    FileRule rule{path.pattern,  written.effect, written.access,
                  document.rank, document.layer, written.origin};
    if (written.is_device) rule.rank = Rank::device;
    if (document.deny_write_wins && rule.effect == Effect::deny && rule.access == Access::write)
      rule.rank = Rank::firm;
    try {
      if (path.unset_variable.empty()) return add(std::move(rule));
    } catch (const PolicyError& error) {
      throw PolicyError(printable(written.origin) + ": " + error.what());
    }
    if (document.layer == Layer::profile) return;
    const std::string problem = printable(written.origin + ": filesystem." + rule.key() + ": $" +
                                          path.unset_variable + " in \"" + written.path + "\" is not set");
    if (written.effect == Effect::deny) throw PolicyError(problem + "; set it, or remove the rule");
    warnings_.push_back(problem + ", so the rule allows nothing");
  }

  void keep(const FileRule& rule) {
    if (seen_.emplace(rule.pattern, rule.effect, rule.access, rule.rank, rule.layer).second)
      rules_.push_back(rule);
  }

  const Setting& setting_;
  const Disk& disk_;
  std::vector<std::string>& warnings_;
  Environment& inputs_;
  bool has_library_ = disk_.exists(setting_.homes.front() + "/Library");
  std::vector<FileRule> rules_;
  std::set<std::tuple<std::string, Effect, Access, Rank, Layer>> seen_;
  std::vector<std::pair<FileRule, std::vector<std::string>>> linked_allows_;
};

ProfileChain choose_profile(Policy& policy, const std::optional<std::string>& chosen,
                            const std::vector<Document>& documents, const Setting& setting,
                            const Disk& disk) {
  policy.profile = default_profile;
  for (const Document& document : documents) {
    if (!document.extends) continue;
    try {
      find_profile(*document.extends, setting.profile_folders, disk);
    } catch (const PolicyError& error) {
      throw PolicyError(printable(document.file) + ": extends: " + error.what());
    }
    policy.profile = *document.extends;
  }
  policy.profile = chosen.value_or(policy.profile);
  return find_profile(policy.profile, setting.profile_folders, disk);
}

bool writes_workspace(const Document& profile) {
  return std::ranges::any_of(profile.rules, [](const WrittenRule& rule) {
    return rule.path == "." && rule.effect == Effect::allow && rule.access != Access::read;
  });
}

bool holds_a_home(const std::string& tree, const Setting& setting) {
  return std::ranges::any_of(setting.homes, [&](const std::string& home) { return is_within(home, tree); });
}

void add_git_directory(RuleResolver& rules, const Setting& setting, bool may_write_common) {
  const GitLayout& git = setting.git;
  const auto add = [&](const std::string& directory, Effect effect, const char* origin) {
    if (!holds_a_home(directory, setting))
      rules.add({escape_wildcards(directory), effect, Access::write, Rank::ordinary, Layer::profile, origin});
  };
  const bool shut_out = !may_write_common && !git.work_tree_directory.empty();
  for (const std::string& directory : git.own_directories) {
    add(directory, shut_out ? Effect::deny : Effect::allow,
        shut_out ? "allowGitCommonDir is false" : "the workspace's git directory");
  }
  if (shut_out) add(git.work_tree_directory, Effect::allow, "the workspace's git directory");
}

void add_private_home(RuleResolver& rules, Policy& policy, const Setting& setting, const Disk& disk) {
  const std::string& home = setting.homes.front();
  const FileRules so_far = rules.widest();
  if (const Decision seen = so_far.decide(home, Access::read);
      seen.allowed && seen.rule->layer == Layer::profile) {
    rules.add({escape_wildcards(home), Effect::deny, Access::read, Rank::ordinary, Layer::profile,
               "a home inside a system root"});
  }
  policy.inputs["PATH"] = variable(setting.environment, "PATH");
  for (const std::string& path : find_toolchains(disk, policy.inputs["PATH"], rules.widest(), home)) {
    rules.add({escape_wildcards(path), Effect::allow, Access::read, Rank::ordinary, Layer::profile,
               "a toolchain on PATH"});
  }
  policy.private_home = setting.private_home;
  if (setting.private_home.empty()) return;
  rules.add({escape_wildcards(setting.private_home), Effect::allow, Access::write, Rank::locked,
             Layer::profile, "the session's private home"});
}

void add_agent_data(RuleResolver& rules, Policy& policy, const Document& profile, const Setting& setting) {
  if (profile.agent.variable.empty() || setting.agents_folder.empty()) return;
  policy.agent = profile.agent;
  policy.agent.directory = child_path(setting.agents_folder, profile.file);
  rules.add({escape_wildcards(policy.agent.directory), Effect::allow, Access::write, Rank::locked,
             Layer::profile, "the agent's own data"});
}

void add_workspace_rules(RuleResolver& rules, const Document& profile, const Setting& setting,
                         std::optional<bool> may_write_common) {
  if (!writes_workspace(profile) && may_write_common != true) return;
  if (writes_workspace(profile) && holds_a_home(setting.workspace, setting)) {
    throw PolicyError("the workspace " + printable(setting.workspace) +
                      " holds your home directory, so it cannot " +
                      "be writable; change to a project's folder, or name one with --workspace");
  }
  add_git_directory(rules, setting, may_write_common.value_or(true));
}

void add_broker_rules(RuleResolver& rules, const Setting& setting) {
  for (const std::string& path : setting.broker_secrets) {
    rules.add({escape_wildcards(path), Effect::deny, Access::read, Rank::locked, Layer::profile,
               "sbx's own files"});
  }
  for (const std::string& path : setting.broker_files) {
    rules.add({escape_wildcards(path), Effect::deny, Access::write, Rank::locked, Layer::profile,
               "sbx's own files"});
  }
  if (setting.temporary_directory.empty()) return;
  if (!setting.preload_library.empty()) {
    rules.add({escape_wildcards(setting.preload_library), Effect::allow, Access::read, Rank::essential,
               Layer::profile, "sbx's preloaded library"});
  }
  if (!setting.output_directory.empty()) {
    rules.add({escape_wildcards(setting.output_directory), Effect::allow, Access::read, Rank::locked,
               Layer::profile, "the session's saved output"});
  }
  rules.add({setting.other_temporary_directories, Effect::deny, Access::write, Rank::ordinary, Layer::profile,
             "other sessions' temporary directories"});
  rules.add({escape_wildcards(setting.temporary_directory), Effect::allow, Access::write, Rank::essential,
             Layer::profile, "the session's temporary directory"});
}

void merge_settings(Policy& policy, const Document& document) {
  append(policy.environment.allow, document.environment.allow);
  append(policy.environment.deny, document.environment.deny);
  for (const auto& [name, value] : document.environment.set) policy.environment.set[name] = value;
  for (const auto& [name, value] : document.environment.defaults) policy.environment.defaults[name] = value;
  append(policy.credentials.rules, document.credentials.rules);
  for (const auto& [name, hosts] : document.credentials.variables) policy.credentials.variables[name] = hosts;
  append(policy.ignored, document.ignored);
  policy.approvals.take(document.approvals);
  policy.commands.take(document.commands);
  policy.undo.take(document.undo);
  policy.limits.take(document.limits);
  if (document.fallback_backend) policy.fallback_backend = document.fallback_backend;
  if (document.observe) policy.observe = document.observe;
}

void place_declared_commands(Policy& policy, const Setting& setting) {
  for (auto& [name, command] : policy.commands.declared) {
    if (command.directory.empty()) continue;
    const ExpandedPath path =
        expand_path(escape_wildcards(command.directory),
                    {setting.workspace, setting.homes.front(), &setting.environment, &policy.inputs});
    if (!path.unset_variable.empty())
      throw PolicyError("commands.declared." + name + ".directory: $" + printable(path.unset_variable) +
                        " is not set; set it, or write the path");
    command.directory = unescape_wildcards(path.pattern);
  }
}

}  // namespace

Policy::Roots Policy::writable_roots() const {
  const std::string& devices = built_in_list("usual-devices").title;
  Roots roots;
  std::set<std::string_view> seen;
  for (const FileRule& rule : files.list()) {
    if (rule.effect != Effect::allow || !rule.concerns(Access::write) || rule.origin == devices ||
        is_guard(rule.rank))
      continue;
    std::string path = unescape_wildcards(rule.pattern);
    if (!files.decide(path, Access::write).allowed || !seen.insert(rule.pattern).second) continue;
    (rule.origin == caches_origin ? roots.caches : roots.main).push_back(std::move(path));
  }
  return roots;
}

namespace {

Policy resolve_layers(const std::optional<std::string>& profile, const std::vector<Document>& documents,
                      const Setting& setting, const Disk& disk) {
  Policy policy;
  ProfileChain chain = choose_profile(policy, profile, documents, setting, disk);
  for (Document& own : chain.own) {
    const auto earlier = std::ranges::find(setting.earlier_profiles, own.file, &Document::file);
    if (earlier != setting.earlier_profiles.end()) own = without_widening(own, *earlier);
  }
  policy.own_profiles = chain.own;
  std::vector<const Document*> layers = profile_documents(chain.built_in);
  const Document& base = *layers.back();
  for (const Document& own : chain.own) {
    layers.push_back(&own);
    policy.profile_files.push_back(own.file);
  }
  for (const Document& document : documents) layers.push_back(&document);

  RuleResolver rules(setting, disk, policy);
  bool shared_temp = false;
  std::optional<bool> may_write_common;
  for (const Document* document : layers) {
    rules.add(*document);
    merge_settings(policy, *document);
    shared_temp = document->shared_temp.value_or(shared_temp);
    if (document->git_common_directory) may_write_common = document->git_common_directory;
  }
  add_workspace_rules(rules, base, setting, may_write_common);
  for (FileRule& rule : rules_on_link_targets(setting, disk)) rules.add(std::move(rule));
  if (contains(base.includes, "caches")) {
    policy.own_cache = own_cache_path(setting, disk, policy);
    rules.add({escape_wildcards(policy.own_cache), Effect::allow, Access::write, Rank::ordinary,
               Layer::profile, caches_origin});
  }
  for (const std::string& file : policy.profile_files) {
    rules.add({escape_wildcards(file), Effect::deny, Access::write, Rank::locked, Layer::profile,
               "sbx's own files"});
  }
  add_broker_rules(rules, setting);
  if (!policy.commands.actions.empty() && !setting.client_program.empty()) {
    rules.add({escape_wildcards(setting.client_program), Effect::allow, Access::read, Rank::essential,
               Layer::profile, "for sbxctl action"});
  }
  if (shared_temp) rules.add(built_in_list("shared-temp"));
  if (base.private_home) add_private_home(rules, policy, setting, disk);
  add_agent_data(rules, policy, base, setting);
  policy.files = rules.finish();
  secure_outside_programs(policy, setting, disk);
  place_declared_commands(policy, setting);
  policy.protection = resolve_protection(policy, setting, disk);
  policy.undo_scope = undo_scope(policy, setting, disk);
  if (contains(base.includes, "redacted"))
    policy.settings_files = resolve_settings_files(policy, setting, disk);
  resolve_network(policy, layers, setting, disk);
  return policy;
}

/// No lock could hold a command that runs outside the sandbox. So only the user's own policy may let one out.
bool close_ways_out(CommandSettings& commands) {
  const bool leaves = commands.unsandboxed.value_or(Leaving::never) != Leaving::never;
  if (leaves) commands.unsandboxed.reset();
  const std::size_t declared = std::erase_if(
      commands.declared, [](const auto& entry) { return entry.second.unsandboxed != Leaving::never; });
  return !std::exchange(commands.actions, {}).empty() || declared != 0 || leaves;
}

}  // namespace

Policy resolve_policy(const std::optional<std::string>& profile, const std::vector<Document>& documents,
                      const Setting& setting, const Disk& disk) {
  std::vector<Document> layers;
  std::vector<Document> locks;
  for (const Document& document : documents) {
    (document.layer == Layer::locked ? locks : layers).push_back(document);
    append(locks, document.locked);
  }
  std::vector<std::string> warnings;
  for (Document& layer : layers) {
    if (!locks.empty() && layer.layer > Layer::user && close_ways_out(layer.commands))
      warnings.push_back(printable(layer.file) +
                         ": what runs outside the sandbox is left out, since rules are locked");
  }
  Policy policy = resolve_layers(profile, layers, setting, disk);
  append(policy.warnings, warnings);
  for (const Document& lock : locks) {
    const Narrowing part = narrowing_part(lock);
    if (!part.left_out.empty())
      policy.warnings.push_back(
          printable(lock.file + " only narrows, so this is left out: " + join(part.left_out, "; ")));
    Policy narrowing = resolve_narrowing(part.document, setting, disk);
    policy.inputs.merge(narrowing.inputs);
    policy = narrowed(std::move(policy), narrowing);
  }
  return policy;
}

Policy resolve_narrowing(const Document& document, const Setting& setting, const Disk& disk) {
  Policy policy;
  policy.network.mode = document.network_mode.value_or(NetworkMode::open);
  policy.network.hosts = document.hosts;
  for (HostRule& rule : policy.network.hosts)
    rule.origin.insert(0, document.layer == Layer::locked ? "locked: " : "");
  RuleResolver rules(setting, disk, policy);
  rules.add(document);
  Document settings = document;
  settings.commands.only_narrows = true;
  merge_settings(policy, settings);
  if (document.file.starts_with('/')) {
    rules.add({escape_wildcards(document.file), Effect::deny, Access::write, Rank::locked, Layer::child,
               "sbx's own files"});
  }
  policy.files = rules.finish();
  return policy;
}

}  // namespace sbx
