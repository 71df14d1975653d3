#include "daemon/report/description.hpp"

#include <algorithm>
#include "policy/commands/declared_call.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/secrets/secrets.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx {
namespace {

using Sentences = std::vector<std::string>;

constexpr std::size_t most_listed = 12;

std::string describe_denials(const Policy& policy, Access access, const std::string& start) {
  std::vector<std::string> paths;
  for (const FileRule& rule : policy.files.list()) {
    const std::string path = unescape_wildcards(rule.pattern);
    if (rule.effect == Effect::deny && rule.access == access && rule.layer != Layer::profile &&
        rule.rank != Rank::locked && !contains(paths, path) && paths.size() < 1000 &&
        !policy.files.decide(path, access).allowed) {
      paths.push_back(path);
    }
  }
  return paths.empty() ? "" : start + some_of(paths, most_listed) + ".";
}

std::string describe_credentials(const Policy& policy) {
  std::vector<std::string> opened;
  for (const FileRule& rule : policy.files.list()) {
    if (rule.effect != Effect::allow || rule.layer == Layer::profile) continue;
    const std::string path = unescape_wildcards(rule.pattern);
    const FileRules::Place place = policy.files.at(path);
    const auto is_credential = [](const FileRule* other) {
      return other->rank == Rank::credential && other->effect == Effect::deny;
    };
    if (place.decide(Access::read).allowed &&
        std::ranges::any_of(place.contenders(Access::read), is_credential))
      opened.push_back(path);
  }
  std::vector<std::string> redacted;
  for (const FileRule& rule : policy.files.list()) {
    const std::string path = unescape_wildcards(rule.pattern);
    if (rule.redacts() && is_within(path, policy.protection.workspace)) redacted.push_back(path);
  }
  return "Stored credentials cannot be read" +
         (opened.empty() ? "" : ", but for " + some_of(opened, most_listed)) +
         ". Secrets in settings and variables are redacted" +
         (redacted.empty() ? "" : ", as in " + some_of(redacted, 4)) +
         "; their placeholders work as logins at their own hosts.";
}

Sentences describe_files(const Policy& policy) {
  const Policy::Roots roots = policy.writable_roots();
  return {"Commands run in a sandbox. They can write to " + some_of(roots.main, most_listed) +
              (roots.caches.empty() ? "" : " and tool caches") +
              ", but not to git's hooks or to settings that run code later.",
          describe_denials(policy, Access::write, "Read-only: "),
          describe_denials(policy, Access::remove, "Not to be deleted: "),
          policy.private_home.empty() ? describe_credentials(policy)
                                      : "They read only the system's files, toolchains and what the policy "
                                        "names, and have a home directory of their own.",
          describe_denials(policy, Access::read, "Unreadable: ")};
}

std::string describe_network(const NetworkRules& network) {
  std::vector<std::string> allowed;
  std::vector<std::string> denied;
  for (const HostRule& rule : network.hosts)
    (rule.effect == Effect::allow ? allowed : denied).push_back(rule.pattern.text());
  std::erase_if(allowed, [&](const std::string& host) { return contains(denied, host); });
  const std::string exceptions = denied.empty() ? "" : ", except " + some_of(denied, most_listed);
  if (network.mode == NetworkMode::open) return "The network is open" + exceptions + ".";
  // With the network off, this machine's own ports may still be allowed.
  std::erase_if(allowed, [&](const std::string& host) {
    return network.mode == NetworkMode::off &&
           !network.decide(HostPattern::parse(host, true).example()).allowed;
  });
  if (allowed.empty()) return "No host can be reached, but for servers that the commands start themselves.";
  return "Only these hosts can be reached: " + some_of(allowed, most_listed) + exceptions + ".";
}

std::string describe_sockets(const NetworkRules& network) {
  std::vector<std::string> sockets;
  for (const FileRule& rule : network.sockets.list()) {
    if (rule.effect == Effect::allow && rule.layer != Layer::profile)
      sockets.push_back(socket_of_key(unescape_wildcards(rule.pattern)));
  }
  return sockets.empty() ? "" : "These Unix sockets can be reached: " + some_of(sockets, most_listed) + ".";
}

std::string listed(const std::vector<CommandRule>& rules) {
  std::vector<std::string> texts;
  texts.reserve(rules.size());
  for (const CommandRule& rule : rules) texts.push_back("`" + mask_secrets(rule.text).text + "`");
  return texts.empty() ? "none" : some_of(texts, 2 * most_listed);
}

void describe_filter(const CommandFilter& filter, Sentences& sentences) {
  if (filter.mode == CommandMode::gated)
    sentences.push_back("Every part of a command must match one of these rules, or it is refused: " +
                        listed(filter.allow) + ".");
  if (filter.mode == CommandMode::escalate)
    sentences.push_back("The user is asked unless every part of a command matches one of these rules: " +
                        listed(filter.allow) + ".");
  if (!filter.ask.empty()) sentences.push_back("The user is asked first about: " + listed(filter.ask) + ".");
  if (!filter.deny.empty()) sentences.push_back("Never allowed: " + listed(filter.deny) + ".");
}

std::string describe_declared(const CommandRules& rules, bool asks) {
  std::vector<std::string> usages;
  for (const auto& [name, command] : rules.declared) {
    const bool outside = command.unsandboxed != Leaving::never;
    if (outside &&
        (rules.leaving(command) == Leaving::never || (rules.leaving(command) == Leaving::ask && !asks)))
      continue;
    usages.push_back(
        usage_of(name, command) + " (" +
        (command.description.empty() ? mask_secrets(command.run.text()).text : command.description) +
        (outside ? "; runs outside the sandbox)" : ")"));
  }
  return usages.empty() ? "" : "Declared commands: " + some_of(usages, 2 * most_listed) + ".";
}

std::string describe_actions(const CommandRules& rules) {
  std::vector<std::string> usages;
  usages.reserve(rules.actions.size());
  for (const auto& [name, action] : rules.actions)
    usages.push_back(action.usage(name) +
                     (action.description.empty() ? "" : " (" + action.description + ")"));
  return usages.empty()
             ? ""
             : "A command can have these done for it by the host: " + some_of(usages, 2 * most_listed) + ".";
}

std::string describe_asking(const Policy& policy, const std::string& session) {
  if (!policy.approvals.asks())
    return "Nobody is asked during a run: to get more, tell the user what you need and why.";
  return "The user may be asked while a command waits. To ask ahead, from where you call sbxctl run: sbxctl "
         "request "
         "read|write|delete|host TARGET --reason TEXT --session " +
         session;
}

std::string describe_limits(const RunLimits& limits) {
  std::vector<std::string> parts;
  if (limits.megabytes) parts.push_back(std::to_string(*limits.megabytes) + " MB of memory");
  if (limits.processes) parts.push_back(std::to_string(*limits.processes) + " processes or threads");
  return parts.empty() ? "" : "A command may have " + join(parts, " and ") + ".";
}

std::string describe_leaving(const Policy& policy) {
  const Leaving leaving = policy.commands.leaving();
  if (leaving == Leaving::never || (leaving == Leaving::ask && !policy.approvals.asks())) return "";
  return std::string(
             "A command that cannot work inside may leave the sandbox with --unsandboxed and a --reason") +
         (leaving == Leaving::ask ? "; a person must agree each time." : ".");
}

}  // namespace

std::string some_of(const std::vector<std::string>& items, std::size_t limit) {
  constexpr std::size_t longest = 400;
  std::vector<std::string> shown;
  for (std::size_t i = 0; i < std::min(items.size(), limit); ++i)
    shown.push_back(printable(items[i], longest));
  return join(shown, ", ") +
         (items.size() > limit ? " and " + std::to_string(items.size() - limit) + " more" : "");
}

Sentences describe_commands(const Policy& policy) {
  const CommandRules& rules = policy.commands;
  Sentences sentences;
  if (rules.mode() == CommandMode::off) {
    sentences.emplace_back("Only declared commands run.");
  } else {
    describe_filter(rules.filter, sentences);
    for (const CommandFilter& filter : rules.further) describe_filter(filter, sentences);
  }
  sentences.push_back(describe_declared(rules, policy.approvals.asks()));
  std::erase(sentences, "");
  return sentences;
}

std::string describe_sandbox(const Policy& policy, const Abilities& abilities, const std::string& session) {
  Sentences sentences = describe_files(policy);
  sentences.push_back(describe_network(policy.network));
  sentences.push_back(describe_sockets(policy.network));
  sentences.push_back(describe_limits(policy.limits));
  append(sentences, describe_commands(policy));
  sentences.push_back(describe_actions(policy.commands));
  sentences.push_back(std::string("A program may report a refusal as any I/O error; the [sbx] lines after "
                                  "its output say what was refused") +
                      (abilities.sees_every_refusal && policy.observe != Observe::writes
                           ? "."
                           : ", as far as that could be seen."));
  sentences.push_back(describe_leaving(policy));
  sentences.push_back(describe_asking(policy, session));
  std::erase(sentences, "");
  return join(sentences, " ");
}

}  // namespace sbx
