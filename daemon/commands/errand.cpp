#include "daemon/commands/errand.hpp"

#include "platform/posix/host_disk.hpp"
#include "protocol/rpc_error.hpp"

namespace sbx {

Errand::Errand(RunRequest asked, const Session& session)
    : request(std::move(asked)), is_outside(request.unsandboxed) {
  if (request.declared) {
    const CommandRules& rules = session.policy().commands;
    try {
      FilledCommand filled =
          fill_declared(rules, *request.declared, session.source().workspace(), directory(), host_disk());
      request.command = std::move(filled.text);
      request.session.directory = std::move(filled.directory);
    } catch (const CallError& error) {
      throw RpcError(Fault::invalid_params, error.what());
    }
    declared = rules.declared.at(request.declared->name);
    is_outside = declared->unsandboxed != Leaving::never;
  }
  text = command_text(request.command);
}

std::optional<Leaving> Errand::leaving(const CommandRules& rules) const {
  if (!is_outside) return std::nullopt;
  if (!declared) return rules.leaving();
  const auto present = rules.declared.find(request.declared->name);
  return present == rules.declared.end() ? Leaving::never : rules.leaving(present->second);
}

PartDecision Errand::judge(const CommandRules& rules) const {
  const auto refusal = [this](const char* reason) {
    return PartDecision{text, Clearance::deny, reason, true};
  };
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
