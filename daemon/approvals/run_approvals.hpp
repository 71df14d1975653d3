#pragma once

#include <map>
#include <set>
#include <string>

#include "daemon/approvals/approvals.hpp"
#include "daemon/approvals/once_grants.hpp"

namespace sbx {

/// What one run asks the user, and what it has been told: its once grants, and each no, which lasts.
class RunApprovals {
 public:
  using Ticket = std::uint64_t;
  struct Observer {
    std::function<void(const Question&)> waiting;
    std::function<void(const std::string& question, Approval)> resumed;
    /// The run's policy has a once grant more.
    Callback widened;
  };

  RunApprovals(Approvals& approvals, const Session& session, std::string run, const std::string& command,
               Observer observer);

  /// Calls back once: at once if nobody need or can be asked, and then the ticket is 0.
  /// A once grant is in force by then; if it came too late for that, the ruling is `stale`.
  Ticket ask(const Violation& violation, Moment when, bool retry, const Approvals::Ruled& ruled,
             bool may_review = true);
  /// The same for a question on the run's command, before that has started. A yes for once widens nothing.
  void ask_before_run(Question question, bool reviewable, const Approvals::Ruled& ruled);
  /// And for one on staged changes, which widens nothing either.
  void ask_about_change(Question question, const Approvals::Ruled& ruled);
  /// The callback hears that the question was withdrawn.
  void withdraw(Ticket ticket, Withdrawal reason);
  void withdraw_all(Withdrawal reason);
  /// The processes that waited are gone.
  void withdraw_in_place();
  /// The run is being ended, so later questions count as withdrawn.
  void stop_asking() { asking_ = false; }

  /// The user may be asked again about what they have refused.
  void forget_refusals() { refused_.clear(); }

  [[nodiscard]] bool is_waiting() const { return !pending_.empty(); }
  [[nodiscard]] bool waits_for_a_person() const;
  /// Whether it has ever had a once grant.
  [[nodiscard]] bool has_widened() const { return has_widened_; }
  /// Returns whether there were any.
  bool drop_once_grants() { return !std::exchange(once_, {}).in_force(session_.identity()).empty(); }
  [[nodiscard]] std::vector<Grant> once_grants() const { return once_.in_force(session_.identity()); }
  void record_stale(const Ruling& ruling) const { approvals_.record_stale(ruling, session_, run_); }

 private:
  struct Pending {
    Approvals::Waiting waiting;
    Permission permission;
    Moment when;
    Approvals::Ruled ruled;
    bool widens = true;
  };

  [[nodiscard]] bool is_reviewable(const Violation& violation, Moment when, bool retry) const;
  [[nodiscard]] Question compose(const Violation& violation, const Permission& permission, Moment when,
                                 bool retry) const;
  [[nodiscard]] bool waits_on(const std::string& question) const;
  void await(Ticket ticket, Question question, Pending pending);
  void settle(Ticket ticket, Ruling ruling);

  Approvals& approvals_;
  const Session& session_;
  std::string run_;
  const std::string& command_;
  Observer observer_;
  OnceGrants once_;
  std::map<Permission, Approval> refused_;
  std::set<Permission> reviewed_;  ///< The reviewer hears of each target once.
  std::map<Ticket, Pending> pending_;
  Ticket last_ticket_ = 0;
  bool asking_ = true;
  bool has_widened_ = false;
};

}  // namespace sbx
