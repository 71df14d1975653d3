#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "daemon/approvals/approval_queue.hpp"
#include "daemon/process/helper_process.hpp"
#include "daemon/sessions/session_table.hpp"
#include "daemon/startup/daemon_paths.hpp"

namespace sbx {

/// Brings a question to a user who has no approver attached. It stands in for one in the queue, and has
/// `sbxctl approve --popup` ask each question that is shown.
class Popups {
 public:
  using HasPerson = std::function<bool(const Session&)>;

  /// `changed` is called when the queue may have effects.
  Popups(EventLoop& loop, Children& children, const DaemonPaths& paths, const SessionTable& sessions,
         ApprovalQueue& queue, Callback changed);

  /// Whether the session's policy wants that, and it has a tmux or a desktop.
  [[nodiscard]] bool can_open(const Session& session) const;
  /// Before a question of the session is queued. `id` is one that no approver has.
  void stand_in(const Session& session, ApproverId id);
  /// After each change of the queue.
  void follow(const HasPerson& has_person);
  void closing(const Session& session);

 private:
  void open(const Session& session, const std::string& question);
  void give_up(const Session& session);

  EventLoop& loop_;
  Children& children_;
  const DaemonPaths& paths_;
  const SessionTable& sessions_;
  ApprovalQueue& queue_;
  Callback changed_;
  std::map<std::string, ApproverId> stand_ins_;       ///< By session, while it has questions.
  std::map<std::string, Clock::time_point> resting_;  ///< By session, until when.
  std::string shown_for_;                             ///< The session of the open one.
  std::optional<HelperProcess> popup_;
};

}  // namespace sbx
