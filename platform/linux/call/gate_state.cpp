#include "platform/linux/call/gate_state.hpp"

#include <fcntl.h>

#include "platform/linux/call/call.hpp"
#include "platform/linux/kernel/warden_descriptors.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/linux/procfs.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/files/takes_away.hpp"

namespace sbx {
namespace {

template <typename Test>
bool any_ancestor(pid_t id, Test test) {
  constexpr int attempts = 4;
  // An ancestor that exits during the climb breaks the chain, and its children have a new parent by then.
  for (int attempt = 0; attempt < attempts; ++attempt) {
    auto process = process_facts(id);
    if (!process) return false;
    while (process && process->parent > 1) {
      process = process_facts(process->parent);
      if (process && test(*process)) return true;
    }
    if (process) return false;
  }
  return false;
}

Confinement passing_over_redaction(Confinement confinement) {
  confinement.files = confinement.files.without_redaction();
  return confinement;
}

FileRules on_reading(const FileRules& rules) {
  std::vector<FileRule> list = rules.list();
  // A secret that sbx has come across is no reason to end a command that has had the chance to read it.
  std::erase_if(list, [](const FileRule& rule) {
    return !rule.concerns(Access::read) || rule.redacts() || rule.origin == private_key_origin;
  });
  return FileRules(std::move(list));
}

/// Whether the ruleset lets a command read what the new rules refuse.
bool outlasts(const LandlockRuleset& ruleset, const FileRules& before, const FileRules& after) {
  if (ruleset.is_exact_for(after)) return false;
  if (!ruleset.was_exact_for(after)) return takes_away(before, after);
  // A tree has gone, and a new rule on reading may name it where it is now. Losing a right to write does not.
  std::vector<FileRule> list = before.list();
  std::erase_if(
      list, [](const FileRule& rule) { return rule.effect == Effect::allow && rule.access != Access::read; });
  return takes_away(FileRules(std::move(list)), after);
}

}  // namespace

GateState::GateState(const Confinement& confinement, LandlockRuleset built, const order::Launch& launch,
                     Dialler dialler, Staging::Judge judge)
    : ruleset(std::move(built)),
      claims(warden_fd::claims),
      undo(confinement.undo_scope, launch, warden_fd::file_marks),
      protection(*this, confinement.protection, launch.staging, std::move(judge)),
      first_umask(launch.umask),
      dial(std::move(dialler)),
      judgement_(std::make_shared<const Judgement>(
          Judgement{passing_over_redaction(confinement), ruleset.is_exact()})) {
  if (launch.terminal) terminals.adopt(open_file(own_fd_path(STDIN_FILENO), O_PATH));
  const auto self = process_facts(::getpid());
  if (!self) throw SystemError(ENOENT, "sbx needs the /proc of its own process namespace");
  claims.add(Claims::Thing::warden, {static_cast<std::uint64_t>(self->id), self->start_time});
}

std::shared_ptr<const Judgement> GateState::judgement() const {
  const std::scoped_lock lock(judgement_mutex_);
  return judgement_;
}

bool GateState::confine(const Confinement& confinement) {
  auto next = std::make_shared<const Judgement>(Judgement{passing_over_redaction(confinement),
                                                          ruleset.is_exact_for(confinement.files),
                                                          judgement()->generation + 1});
  const bool still_reads =
      ruleset.is_open_to_reads() && !next->ruleset_is_exact &&
      outlasts(ruleset, on_reading(first_judgement_->confinement.files), on_reading(confinement.files));
  const std::scoped_lock changes(change_mutex_);
  const std::scoped_lock lock(judgement_mutex_);
  judgement_ = std::move(next);
  const NetworkRules& network = confinement.network;
  return !still_reads && (!used_open_network || network.mode == NetworkMode::open) &&
         (!went_direct || network.allows_everything());
}

bool GateState::is_in_run(pid_t id) {
  return any_ancestor(id, [self = ::getpid()](const ProcessFacts& ancestor) { return ancestor.id == self; });
}

bool GateState::is_in_session(pid_t id) const {
  return any_ancestor(id, [this, self = ::getpid()](const ProcessFacts& ancestor) {
    return ancestor.id == self ||
           claims.has(Claims::Thing::warden, {static_cast<std::uint64_t>(ancestor.id), ancestor.start_time});
  });
}

}  // namespace sbx
