#include "daemon/launch/run_spec.hpp"

#include <algorithm>
#include <span>
#include "platform/posix/host_disk.hpp"
#include "policy/catalogue/catalogue.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/shell/command_analysis.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/rpc_error.hpp"

namespace sbx {
namespace {

bool is_searcher(const Part& part) {
  if (part.role == Part::Role::wrapper) return true;
  const auto& searchers = catalogue().searchers;
  if (part.words.empty()) return false;
  const std::string program(base_name(part.words[0].text));
  return contains(searchers, program) ||
         (part.words.size() > 1 && contains(searchers, program + " " + part.words[1].text));
}

/// No access depends on this. If it is wrong, a program that the run makes beside a hidden file is refused.
template <typename Command>
bool only_searches(const Command& command) {
  try {
    return std::ranges::all_of(CommandAnalysis(command).parts(), is_searcher);
  } catch (const Unreadable&) {
    return false;
  }
}

TemplateValues without_secrets(TemplateValues values) {
  for (auto& [name, words] : values) {
    if (is_secret_name(name)) words = {"***"};
  }
  return values;
}

std::string without_secrets(std::vector<std::string> words, const TemplateValues& values) {
  for (const auto& [name, given] : values) {
    if (!is_secret_name(name) || given.front().empty()) continue;
    for (std::string& word : std::span(words).subspan(1)) {
      for (std::size_t at = word.find(given.front()); at != std::string::npos;
           at = word.find(given.front(), at + 3))
        word.replace(at, given.front().size(), "***");
    }
  }
  return shell_line(words);
}

}  // namespace

RunSpec::RunSpec(RunRequest asked, const Session& session)
    : request(std::move(asked)), is_outside(request.unsandboxed), callers_directory_(directory()) {
  if (!request.declared) {
    discreet = text = command_text(request.command);
    return;
  }
  FilledCommand filled = fill(session);
  request.command = text = std::move(filled.text);
  request.session.directory = std::move(filled.directory);
  declared = session.policy().commands.declared.at(request.declared->name);
  is_outside = declared->unsandboxed != Leaving::never;
  discreet = declared->run.fill(without_secrets(std::move(filled.values)));
}

FilledCommand RunSpec::fill(const Session& session) const {
  try {
    return fill_declared(session.policy().commands, *request.declared, session.source().workspace(),
                         callers_directory_, host_disk());
  } catch (const CallError& error) {
    throw RpcError(Fault::invalid_params, error.what());
  }
}

void RunSpec::check_again(const Session& session) const {
  if (declared) static_cast<void>(fill(session));
}

RunSpec::RunSpec(const DeclaredCall& call, const std::string& caller, const Session& session)
    : is_outside(true) {
  const auto& actions = session.policy().commands.actions;
  if (!actions.contains(call.name)) {
    std::vector<std::string> names;
    names.reserve(actions.size());
    for (const auto& [name, action] : actions) names.push_back(name);
    throw RpcError(Fault::unknown_action,
                   "no action \"" + printable(call.name, 80) + "\" is declared; " +
                       (names.empty() ? "the user declares them in the policy, under \"actions\""
                                      : "there are: " + join(names, ", ")));
  }
  called = {call.name, caller, actions.at(call.name)};
  try {
    request.command = called->action.fill(call.name, call.values);
  } catch (const CallError& error) {
    throw RpcError(Fault::invalid_params, error.what());
  }
  request.umask = 077;
  request.timeout = called->action.timeout;
  request.has_input = called->action.takes_input;
  request.reason = "the action " + call.name + ", called by " + caller;
  text = command_text(request.command);
  discreet = without_secrets(std::get<std::vector<std::string>>(request.command), call.values);
}

Session::Work RunSpec::work(const Session& session) const {
  if (request.background) return Session::Work::job;
  const FileRules::Place workspace = session.policy().files.at(session.source().workspace());
  const bool is_search =
      workspace.may_hold(Effect::deny, Access::read) &&
      workspace.floats_below(Effect::deny, Access::read) == nullptr &&
      std::visit([](const auto& command) { return only_searches(command); }, request.command);
  return is_search ? Session::Work::search : Session::Work::any;
}

std::string RunSpec::restart_line(const Session& session) const {
  std::vector<std::string> words{"sbxctl", "run"};
  const auto add = [&](const char* option, const std::optional<std::string>& value) {
    if (value) append(words, {option, *value});
  };
  if (!session.is_implicit()) add("--session", session.name());
  add("--workspace", session.source().workspace());
  add("--parent", session.options().parent);
  add("--profile", session.options().profile);
  add("--policy", session.options().policy_file);
  if (session.options().policy_text) add("--policy", "THE-SAME-POLICY");
  words.emplace_back("--background");
  if (request.terminal) words.emplace_back("--tty");
  if (request.unsandboxed) append(words, {"--unsandboxed", "--reason", request.reason});
  if (request.declared) {
    add("--declared", request.declared->name);
    for (const auto& [name, values] : without_secrets(request.declared->values)) {
      for (const std::string& value : values) add("--value", std::string(name).append("=").append(value));
    }
  } else {
    words.emplace_back(std::holds_alternative<std::string>(request.command) ? "-c" : "--");
  }
  const std::string command = std::holds_alternative<std::string>(request.command) ? shell_word(text) : text;
  return "cd " + shell_word(directory()) + " && " + shell_line(words) +
         (request.declared ? "" : " " + command);
}

std::optional<Leaving> RunSpec::leaving(const CommandRules& rules) const {
  if (!is_outside) return std::nullopt;
  if (called) return called->action.ask ? Leaving::ask : Leaving::allow;
  if (!declared) return rules.leaving();
  const auto present = rules.declared.find(request.declared->name);
  return present == rules.declared.end() ? Leaving::never : rules.leaving(present->second);
}

PartDecision RunSpec::judge(const CommandRules& rules) const {
  const auto refusal = [this](const char* reason) {
    return PartDecision{text, Clearance::deny, reason, true};
  };
  if (called) {
    // The rules for commands do not apply: an action is often the one way to do what they deny.
    const auto present = rules.actions.find(called->name);
    if (present == rules.actions.end() || present->second != called->action)
      return refusal("the policy no longer declares it so");
    return {text, called->action.ask ? Clearance::ask : Clearance::allow, "the action asks first"};
  }
  if (declared) {
    const auto present = rules.declared.find(request.declared->name);
    if (present == rules.declared.end() || present->second.run.text() != declared->run.text() ||
        present->second.directory != declared->directory) {
      return refusal("the policy no longer declares it so");
    }
  }
  const std::optional<Leaving> leave = leaving(rules);
  if (leave == Leaving::never) return refusal("leaving the sandbox is off (commands.unsandboxed)");
  PartDecision decision = rules.judge(request.command, declared.has_value()).deciding;
  if (leave == Leaving::ask && decision.clearance != Clearance::deny)
    return {text, Clearance::ask, "leaving the sandbox needs a person's yes each time"};
  return decision;
}

}  // namespace sbx
