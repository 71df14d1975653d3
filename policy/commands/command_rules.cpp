#include "policy/commands/command_rules.hpp"

#include <algorithm>
#include "policy/lists.hpp"

namespace sbx {
namespace {

CommandDecision judge_under(const CommandFilter& filter, const Command& command, bool is_declared) {
  return is_declared ? CommandFilter{CommandMode::raw, {}, filter.ask, filter.deny}.judge(command)
                     : filter.judge(command);
}

}  // namespace

void CommandRules::take(const CommandSettings& later) {
  if (later.only_narrows) {
    if (later.mode || !later.ask.empty() || !later.deny.empty()) {
      further.push_back({later.mode.value_or(CommandMode::raw), later.allow, later.ask, later.deny});
      append(further.back().allow, filter.allow);
    }
    ceiling = std::min(ceiling, later.unsandboxed.value_or(ceiling));
    return;
  }
  if (later.mode) filter.mode = later.mode_only_narrows ? std::max(filter.mode, *later.mode) : *later.mode;
  append(filter.allow, later.allow);
  append(filter.ask, later.ask);
  append(filter.deny, later.deny);
  for (CommandFilter& other : further) append(other.allow, later.allow);
  for (const auto& [name, command] : later.declared) declared.insert_or_assign(name, command);
  for (const auto& [name, action] : later.actions) actions[name] = action;
  unsandboxed = later.unsandboxed.value_or(unsandboxed);
  if (later.guard.program) guard.program = later.guard.program;
  if (later.guard.mode) guard.mode = later.guard.mode;
  if (later.guard.timeout) guard.timeout = later.guard.timeout;
}

void CommandRules::narrow(const CommandRules& child) {
  for (CommandFilter own : child.further) {
    if (own.allow.empty()) own.allow = filter.allow;
    further.push_back(std::move(own));
  }
  ceiling = std::min(ceiling, child.ceiling);
}

CommandMode CommandRules::mode() const {
  CommandMode strictest = filter.mode;
  for (const CommandFilter& other : further) strictest = std::max(strictest, other.mode);
  return strictest;
}

CommandDecision CommandRules::judge(const Command& command, bool is_declared) const {
  const bool is_granted = !granted.empty() && contains(granted, command_text(command));
  CommandDecision decision = judge_under(filter, command, is_declared);
  if (is_granted && !decision.deciding.is_final)
    decision.deciding = {command_text(command), Clearance::allow, "a grant for this very command"};
  for (const CommandFilter& other : further) {
    CommandDecision second = judge_under(other, command, is_declared);
    PartDecision& part = second.deciding;
    // A grant answers a question. It does not undo what a narrowing refuses.
    if (is_granted && part.clearance == Clearance::ask) continue;
    part.is_final = part.clearance == Clearance::deny;
    if (part.clearance > decision.deciding.clearance || (part.is_final && !decision.deciding.is_final))
      decision = std::move(second);
  }
  return decision;
}

Leaving CommandRules::leaving() const {
  if (mode() == CommandMode::off) return Leaving::never;
  return std::min({unsandboxed, ceiling, mode() == CommandMode::raw ? Leaving::allow : Leaving::ask});
}

Leaving CommandRules::leaving(const DeclaredCommand& command) const {
  return std::min(command.unsandboxed, ceiling);
}

}  // namespace sbx
