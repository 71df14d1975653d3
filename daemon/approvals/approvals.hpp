#pragma once

#include <map>
#include <memory>
#include <optional>

#include "daemon/approvals/approval_queue.hpp"
#include "daemon/approvals/popups.hpp"
#include "daemon/events/events.hpp"
#include "daemon/ledger/ledger.hpp"
#include "daemon/loop/countdown.hpp"
#include "daemon/process/helper_process.hpp"
#include "daemon/rpc/connection.hpp"
#include "daemon/sessions/grants.hpp"
#include "daemon/sessions/policy_changes.hpp"
#include "daemon/sessions/session.hpp"
#include "daemon/sessions/session_table.hpp"

namespace sbx {

/// How a question ended, for one who waited on it.
struct Ruling {
  Approval approval;
  bool retry = false;
  std::optional<Grant> once{};
  /// The identity under which a yes holds. Whoever acts on it checks that this is still the session's.
  std::string policy{};
  Decider decider = Decider::person;
};

/// Drives the approval queue: shows its questions, consults the reviewer, and turns answers into grants.
class Approvals final : public SessionObserver {
 public:
  using Ruled = std::function<void(const Ruling&)>;
  struct Waiting {
    WaiterId waiter;
    std::string question;
    bool has_approver;
  };

  Approvals(EventLoop& loop, Children& children, const DaemonPaths& paths, Ledger& ledger, Events& events,
            const SessionTable& sessions, Grants& grants, PolicyChanges& changes);

  /// The answer if it is no at once, because nobody could be asked or the user wants it not to be.
  [[nodiscard]] std::optional<Approval> obstruction(const Session& session, const Question& question,
                                                    bool reviewable) const;
  /// Fills in the question's id and session. Calls back later, unless the waiter leaves first.
  Waiting ask(const Session& session, Question question, bool reviewable, Ruled ruled);
  void leave(WaiterId waiter, Withdrawal reason);
  /// Records a yes that came under an identity which is no longer the session's.
  void record_stale(const Ruling& ruling, const Session& session, const std::string& run);

  void policy_changed(const Session& session, const std::shared_ptr<ChangeOutcome>& outcome,
                      const Countdown& done) override;
  void closing(const Session& session, const Countdown& done) override;

  void attach(const std::shared_ptr<Connection>& connection, std::optional<std::string> session);
  /// Calls back once the answer has taken effect.
  void answer(const Answer& answer, const std::shared_ptr<Connection>& connection, Done done);

  [[nodiscard]] std::vector<Question> open_questions() const { return queue_.questions(); }
  [[nodiscard]] std::size_t approvers() const { return approvers_.size(); }

 private:
  struct Approver {
    std::weak_ptr<Connection> connection;
    std::optional<std::string> session;
    std::shared_ptr<Callback> on_close;
  };
  struct Waiter {
    std::string session;
    Ruled ruled;
  };

  void carry_out(const ApprovalQueue::Review& review);
  void carry_out(const ApprovalQueue::Show& show);
  void carry_out(const ApprovalQueue::Answered& answered);
  void carry_out(const ApprovalQueue::Withdrawn& withdrawn);
  void apply(const ApprovalQueue::Answered& answered, const Changed& then);
  void conclude(const ApprovalQueue::Answered& answered, const ChangeOutcome& change);
  void record(const ApprovalQueue::Asking& asking, std::string_view outcome, std::string_view decided_by);
  void rule(const std::vector<WaiterId>& waiters, const Ruling& ruling);
  void tell(const std::vector<ApproverId>& approvers, const json::object& event);
  [[nodiscard]] std::string identity_of(const std::string& question) const;
  void schedule();
  void drain();

  EventLoop& loop_;
  Children& children_;
  Ledger& ledger_;
  Events& events_;
  const SessionTable& sessions_;
  Grants& grants_;
  PolicyChanges& changes_;
  ApprovalQueue queue_;
  Popups popups_;
  std::map<ApproverId, Approver> approvers_;
  std::map<WaiterId, Waiter> waiters_;
  std::map<std::string, HelperProcess> reviews_;
  Done answerer_;
  Timer deadline_;
  std::uint64_t last_id_ = 0;
  std::size_t announced_size_ = 0;
  bool scheduled_ = false;
};

}  // namespace sbx
