#include "policy/load/narrowing.hpp"

#include <cmath>
#include <utility>
#include "policy/text.hpp"

namespace sbx {
namespace {

class Sieve {
 public:
  void note(const std::string& key, const std::string& value) { left_out.push_back(key + " " + value); }

  template <typename Value>
  void drop_if(bool widens, std::optional<Value>& setting, const std::string& key, const std::string& value) {
    if (!widens || !setting) return;
    note(key, value);
    setting.reset();
  }

  std::vector<std::string> left_out;
};

void sift_files(Document& document, Sieve& sieve) {
  std::erase_if(document.rules, [&](const WrittenRule& rule) {
    if (rule.effect == Effect::deny) return false;
    sieve.note(
        "filesystem." + (rule.is_device ? "allowDevices" : FileRule{"", rule.effect, rule.access}.key()),
        rule.path);
    return true;
  });
  sieve.drop_if(true, document.extends, "extends", document.extends.value_or(""));
  sieve.drop_if(document.shared_temp == true, document.shared_temp, "filesystem.sharedTemp", "true");
  sieve.drop_if(document.git_common_directory == true, document.git_common_directory,
                "filesystem.allowGitCommonDir", "true");
}

void sift_network(Document& document, Sieve& sieve) {
  std::erase_if(document.hosts, [&](const HostRule& rule) {
    if (rule.effect == Effect::allow)
      sieve.note(
          rule.origin.starts_with("allowLocalPorts") ? "network.allowLocalPorts" : "network.allowedDomains",
          rule.pattern.text());
    return rule.effect == Effect::allow;
  });
  for (const auto& [name, address] : std::exchange(document.pinned, {}))
    sieve.note("network.hosts", name + " " + address.text());
  for (const WrittenRule& rule : std::exchange(document.sockets, {}))
    sieve.note("network.allowUnixSockets", rule.path);
  for (const WrittenRule& rule : std::exchange(document.services, {}))
    sieve.note("network.allowMachLookup", rule.path);
  sieve.drop_if(document.network_mode == NetworkMode::open, document.network_mode, "network.mode", "open");
}

const char* outside(bool asks) {
  return asks ? " (OUTSIDE THE SANDBOX, after a question)" : " (OUTSIDE THE SANDBOX, with no question)";
}

void sift_commands(CommandSettings& commands, Sieve& sieve) {
  commands.only_narrows = true;
  sieve.drop_if(commands.mode == CommandMode::raw, commands.mode, "commands.mode", "raw");
  // They stay, for the document's own mode: in a second filter they let nothing past the first.
  for (const CommandRule& rule : commands.allow) sieve.note("commands.allow", rule.text);
  for (const auto& [name, command] : std::exchange(commands.declared, {})) {
    std::string shown = name;
    if (command.unsandboxed != Leaving::never) shown += outside(command.unsandboxed == Leaving::ask);
    if (!command.directory.empty()) shown += " in " + command.directory;
    sieve.note("commands.declared", shown + ": " + command.run.text());
  }
  for (const auto& [name, action] : std::exchange(commands.actions, {}))
    sieve.note("actions", name + outside(action.ask) + ": " + shell_line(action.run));
  const Leaving leaving = commands.unsandboxed.value_or(Leaving::never);
  if (leaving != Leaving::never) sieve.note("commands.unsandboxed", std::string(name_of(leaving)));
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
  for (const std::string& path : std::exchange(undo.exclude, {})) sieve.note("undo.exclude", path);
}

void sift_others(Document& document, Sieve& sieve) {
  for (const std::string& name : std::exchange(document.environment.allow, {})) sieve.note("env.allow", name);
  for (const auto& [name, value] : std::exchange(document.environment.set, {}))
    sieve.note("env.set", std::string(name).append("=").append(value));
  for (const IgnoreRule& rule : std::exchange(document.ignored, {}))
    sieve.note("ignoreViolations", rule.command + " " + rule.target);
  sieve.drop_if(document.observe == Observe::writes, document.observe, "observe", "writes");
  sieve.drop_if(true, document.fallback_backend, "fallbackBackend", document.fallback_backend.value_or(""));
  ApprovalRules& approvals = document.approvals;
  sieve.drop_if(approvals.mode == ApprovalMode::interactive, approvals.mode, "approvals.mode", "interactive");
  sieve.drop_if(true, approvals.reviewer, "approvals.reviewer",
                shell_line(approvals.reviewer.value_or(std::vector<std::string>())));
}

}  // namespace

Narrowing narrowing_part(Document document) {
  Sieve sieve;
  sift_files(document, sieve);
  sift_network(document, sieve);
  sift_commands(document.commands, sieve);
  sift_undo(document.undo, sieve);
  sift_others(document, sieve);
  document.only_narrows = true;
  return {std::move(document), std::move(sieve.left_out)};
}

}  // namespace sbx
