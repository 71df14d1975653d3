#include "daemon/approvals/popups.hpp"

#include <algorithm>

#include "daemon/loop/log.hpp"
#include "platform/posix/process.hpp"
#include "policy/text.hpp"

namespace sbx {

Popups::Popups(EventLoop& loop, Children& children, const DaemonPaths& paths, const SessionTable& sessions,
               ApprovalQueue& queue, Callback changed)
    : loop_(loop),
      children_(children),
      paths_(paths),
      sessions_(sessions),
      queue_(queue),
      changed_(std::move(changed)) {}

bool Popups::can_open(const Session& session) const {
  const auto rest = resting_.find(session.name());
  return session.policy().approvals.dialog.value_or(false) && has_a_screen(session.source().environment()) &&
         (rest == resting_.end() || rest->second <= Clock::now());
}

void Popups::stand_in(const Session& session, ApproverId id) {
  if (can_open(session) && stand_ins_.emplace(session.name(), id).second) queue_.attach(id, session.name());
}

void Popups::follow(const HasPerson& has_person) {
  if (stand_ins_.empty()) return;
  const std::vector<Question> questions = queue_.questions();
  std::erase_if(stand_ins_, [&](const auto& entry) {
    if (std::ranges::count(questions, entry.first, &Question::session) != 0) return false;
    queue_.detach(entry.second);
    changed_();
    return true;
  });
  // One at a time: tmux ignores a popup while the last one is still closing.
  const Question* shown = popup_ ? nullptr : queue_.shown();
  const auto session = shown != nullptr ? sessions_.named(shown->session) : nullptr;
  if (session && !has_person(*session)) open(*session, shown->id);
}

void Popups::open(const Session& session, const std::string& question) {
  const auto ended = [this, question](const HelperProcess::Reply& reply) {
    const auto asker = sessions_.named(shown_for_);
    if (asker && queue_.find(question) != nullptr) give_up(*asker);
    if (!reply.failure.empty()) log_error("the dialog: " + reply.failure + ": " + printable(reply.said, 400));
    changed_();
    popup_.reset();
  };
  constexpr double seconds_to_close = 5;
  shown_for_ = session.name();
  Environment environment = session.outside_environment();
  environment["SBX_RUNTIME_DIR"] = paths_.runtime_directory;
  try {
    popup_.emplace(loop_, children_, session.sandbox(),
                   std::vector<std::string>{paths_.programs + "/sbxctl", "approve", "--popup", "--question",
                                            question, "--session", session.name()},
                   environment, "", session.policy().approvals.seconds() + seconds_to_close, ended);
  } catch (const std::exception& error) {
    log_error(std::string("the dialog: ") + error.what());
    give_up(session);
    changed_();
  }
}

/// The user has closed it, or it cannot open. A command that keeps trying must not bring it straight back.
void Popups::give_up(const Session& session) {
  constexpr std::chrono::seconds rest{10};
  resting_[session.name()] = Clock::now() + rest;
  for (const std::string& name : session.lineage()) {
    if (const auto gone = stand_ins_.extract(name)) queue_.detach(gone.mapped());
  }
}

void Popups::closing(const Session& session) {
  resting_.erase(session.name());
  if (shown_for_ == session.name()) popup_.reset();
}

}  // namespace sbx
