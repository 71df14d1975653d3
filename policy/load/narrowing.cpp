#include "policy/load/narrowing.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "policy/load/profiles.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"

namespace sbx {

namespace {

/// Decides on each setting that could widen a policy.
class Sieve {
 public:
  explicit Sieve(const std::vector<std::string>& accepted = {})
      : accepted_(accepted.begin(), accepted.end()) {}

  bool drops(const std::string& key, const std::string& value) {
    if (accepted_.contains(key + " " + value)) return false;
    left_out.push_back(key + " " + value);
    return true;
  }
  template <typename Value>
  void drop_if(bool widens, std::optional<Value>& setting, const std::string& key, const std::string& value) {
    if (widens && setting && drops(key, value)) setting.reset();
  }
  template <typename List, typename Show>
  void drop_each(List& list, const std::string& key, Show show) {
    std::erase_if(list, [&](const auto& item) { return drops(key, show(item)); });
  }

  std::vector<std::string> left_out;

 private:
  std::set<std::string> accepted_;
};

std::string as_it_is(const std::string& text) { return text; }
std::string path_in(const WrittenRule& rule) { return rule.path; }

void sift_files(Document& document, Sieve& sieve) {
  std::erase_if(document.rules, [&](const WrittenRule& rule) {
    return rule.effect == Effect::allow &&
           sieve.drops("filesystem." +
                           (rule.is_device ? "allowDevices" : FileRule{"", rule.effect, rule.access}.key()),
                       rule.path);
  });
  sieve.drop_if(true, document.extends, "extends", document.extends.value_or(""));
  sieve.drop_if(document.shared_temp == true, document.shared_temp, "filesystem.sharedTemp", "true");
  sieve.drop_if(document.git_common_directory == true, document.git_common_directory,
                "filesystem.allowGitCommonDir", "true");
}

void sift_network(Document& document, Sieve& sieve) {
  std::erase_if(document.hosts, [&](const HostRule& rule) {
    return rule.effect == Effect::allow &&
           sieve.drops(rule.origin.starts_with("allowLocalPorts") ? "network.allowLocalPorts"
                                                                  : "network.allowedDomains",
                       rule.pattern.text());
  });
  sieve.drop_each(document.pinned, "network.hosts",
                  [](const auto& pin) { return pin.first + " " + pin.second.text(); });
  sieve.drop_each(document.credentials.rules, "credentials",
                  [](const LoginRule& rule) { return rule.pattern.text(); });
  sieve.drop_each(document.credentials.variables, "credentials.env",
                  [](const auto& entry) { return entry.first + " " + join(entry.second, " "); });
  sieve.drop_each(document.sockets, "network.allowUnixSockets", path_in);
  sieve.drop_each(document.services, "network.allowMachLookup", path_in);
  sieve.drop_if(document.network_mode == NetworkMode::open, document.network_mode, "network.mode", "open");
}

const char* outside(bool asks) {
  return asks ? " (OUTSIDE THE SANDBOX, after a question)" : " (OUTSIDE THE SANDBOX, with no question)";
}

void sift_commands(CommandSettings& commands, Sieve& sieve) {
  sieve.drop_if(commands.mode == CommandMode::raw, commands.mode, "commands.mode", "raw");
  sieve.drop_each(commands.allow, "commands.allow", [](const CommandRule& rule) { return rule.text; });
  sieve.drop_each(commands.declared, "commands.declared", [](const auto& entry) {
    const auto& [name, command] = entry;
    std::string shown = name;
    if (command.unsandboxed != Leaving::never) shown += outside(command.unsandboxed == Leaving::ask);
    if (!command.directory.empty()) shown += " in " + command.directory;
    return shown + ": " + command.run.text();
  });
  sieve.drop_each(commands.actions, "actions", [](const auto& entry) {
    return entry.first + outside(entry.second.ask) + ": " + shell_line(entry.second.run);
  });
  const Leaving leaving = commands.unsandboxed.value_or(Leaving::never);
  sieve.drop_if(leaving != Leaving::never, commands.unsandboxed, "commands.unsandboxed",
                std::string(name_of(leaving)));
  GuardRules& guard = commands.guard;
  sieve.drop_if(true, guard.program, "commands.guard",
                shell_line(guard.program.value_or(std::vector<std::string>())));
  sieve.drop_if(true, guard.mode, "commands.guardMode",
                std::string(name_of(guard.mode.value_or(GuardMode::enforce))));
  sieve.drop_if(true, guard.timeout, "commands.guardTimeout", std::to_string(std::lround(guard.seconds())));
}

/// Keeping less takes a safety net away, and keeping more takes the user's disk.
void sift_undo(UndoRules& undo, Sieve& sieve) {
  sieve.drop_if(true, undo.enabled, "undo.enabled", undo.is_on() ? "true" : "false");
  sieve.drop_if(true, undo.snapshots, "undo.snapshots", undo.takes_snapshots() ? "true" : "false");
  sieve.drop_if(true, undo.megabytes, "undo.maxMegabytes", std::to_string(std::lround(undo.max_megabytes())));
  sieve.drop_if(true, undo.days, "undo.maxDays", std::to_string(std::lround(undo.max_days())));
  sieve.drop_each(undo.exclude, "undo.exclude", as_it_is);
}

void sift_others(Document& document, Sieve& sieve) {
  sieve.drop_each(document.environment.allow, "env.allow", as_it_is);
  sieve.drop_each(document.environment.set, "env.set",
                  [](const auto& entry) { return entry.first + "=" + entry.second; });
  sieve.drop_each(document.ignored, "ignoreViolations",
                  [](const IgnoreRule& rule) { return rule.command + " " + rule.target; });
  sieve.drop_if(document.observe == Observe::writes, document.observe, "observe", "writes");
  sieve.drop_if(true, document.fallback_backend, "fallbackBackend", document.fallback_backend.value_or(""));
  ApprovalRules& approvals = document.approvals;
  sieve.drop_if(approvals.mode == ApprovalMode::interactive, approvals.mode, "approvals.mode", "interactive");
  sieve.drop_if(approvals.dialog == true, approvals.dialog, "approvals.dialog", "true");
  sieve.drop_if(true, approvals.reviewer, "approvals.reviewer",
                shell_line(approvals.reviewer.value_or(std::vector<std::string>())));
}

Narrowing sift(Document document, Sieve sieve) {
  sift_files(document, sieve);
  sift_network(document, sieve);
  sift_commands(document.commands, sieve);
  sift_undo(document.undo, sieve);
  sift_others(document, sieve);
  return {std::move(document), std::move(sieve.left_out)};
}

/// Adds those of `earlier` that have a key which the list lacks. An empty key stands for no restriction.
template <typename Item, typename Key>
void keep_restrictions(std::vector<Item>& list, const std::vector<Item>& earlier, Key key) {
  std::set<std::string> present{""};
  for (const Item& item : list) present.insert(key(item));
  std::ranges::copy_if(earlier, std::back_inserter(list),
                       [&](const Item& item) { return !present.contains(key(item)); });
}

void keep_lists(Document& document, const Document& earlier) {
  const auto text_of = [](const CommandRule& rule) { return rule.text; };
  keep_restrictions(document.rules, earlier.rules, [](const WrittenRule& rule) {
    return rule.effect == Effect::deny ? std::string(name_of(rule.access)) + rule.path : "";
  });
  keep_restrictions(document.hosts, earlier.hosts, [](const HostRule& rule) {
    return rule.effect == Effect::deny ? rule.pattern.text() : "";
  });
  keep_restrictions(document.environment.deny, earlier.environment.deny, as_it_is);
  keep_restrictions(document.commands.deny, earlier.commands.deny, text_of);
  keep_restrictions(document.commands.ask, earlier.commands.ask, text_of);
}

void keep_settings(Document& document, const Document& earlier) {
  if (earlier.shared_temp == false) document.shared_temp = false;
  if (earlier.git_common_directory == false) document.git_common_directory = false;
  document.deny_write_wins = document.deny_write_wins || earlier.deny_write_wins;
  if (earlier.network_mode && earlier.network_mode != NetworkMode::open)
    document.network_mode =
        std::min(document.network_mode, earlier.network_mode).value_or(*earlier.network_mode);
  document.commands.mode = std::max(document.commands.mode, earlier.commands.mode);
  if (earlier.commands.unsandboxed == Leaving::never) document.commands.unsandboxed = Leaving::never;
  if (earlier.commands.guard.exists()) document.commands.guard = earlier.commands.guard;
  if (!earlier.approvals.asks()) document.approvals.mode = earlier.approvals.mode;
  document.limits.take(earlier.limits);
  document.undo = earlier.undo;
}

/// Only the default and the built-in profiles below it can be compared.
std::optional<std::string> narrower_profile(const Document& edited, const Document& earlier) {
  const std::string was = earlier.extends.value_or(default_profile);
  const std::string is = edited.extends.value_or(default_profile);
  const auto is_narrow = [](const std::string& name) { return name == "read-only" || name == "strict"; };
  if (was == is || (is_narrow(was) && (is == default_profile || is == "home"))) return earlier.extends;
  if (is_narrow(is) && !is_narrow(was)) return edited.extends;
  throw PolicyError(printable(edited.file) +
                    ": extends has changed; to apply that, run: sbxctl policy reload");
}

}  // namespace

Narrowing narrowing_part(Document document) {
  // In a second filter, and as a ceiling, these let nothing past the first.
  std::vector<CommandRule> allowed = document.commands.allow;
  const std::optional<Leaving> ceiling = document.commands.unsandboxed;
  Narrowing part = sift(std::move(document), Sieve());
  part.document.commands.allow = std::move(allowed);
  part.document.commands.unsandboxed = ceiling;
  part.document.commands.only_narrows = true;
  part.document.only_narrows = true;
  return part;
}

Document without_widening(const Document& edited, const Document& earlier) {
  Document document = sift(edited, Sieve(sift(earlier, Sieve()).left_out)).document;
  document.extends = narrower_profile(edited, earlier);
  keep_lists(document, earlier);
  keep_settings(document, earlier);
  if (!earlier.locked.empty())
    document.locked = {
        without_widening(edited.locked.empty() ? earlier.locked[0] : edited.locked[0], earlier.locked[0])};
  return document;
}

}  // namespace sbx
