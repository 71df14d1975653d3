#pragma once

#include "daemon/admission/guard.hpp"
#include "daemon/approvals/run_approvals.hpp"
#include "daemon/report/run_record.hpp"

namespace sbx {

/// Whether one run's command may start: the rules, then the guard, then the user.
class Admission {
 public:
  struct Observer {
    /// Once, and never from within `begin`. A refusal has been recorded by then.
    std::function<void(bool admitted)> decided;
    /// A guard in shadow mode has answered.
    Callback shadowed;
    Done failed;
  };

  Admission(EventLoop& loop, Children& children, const Session& session, const RunSpec& spec,
            RunApprovals& approvals, RunRecord& record, Observer observer);

  /// Returns true if the command may start at once. Otherwise `decided` follows.
  bool begin();
  /// Nothing is decided after this, and no guard is waited for.
  void cancel();
  /// Whether a command that was admitted would be again, with the yes that it had, if any.
  [[nodiscard]] bool still_holds() const;
  /// Whether a guard has yet to answer.
  [[nodiscard]] bool is_consulting() const { return guard_ && !guard_->opinion(); }
  /// Puts the guard's opinion in the ledger, beside the run's outcome.
  void record_opinion();

 private:
  /// The rules, and the opinion of an enforcing guard.
  struct Standing {
    PartDecision decision;
    bool by_guard = false;
  };

  [[nodiscard]] const CommandRules& rules() const { return session_.policy().commands; }
  [[nodiscard]] bool must_consult() const;
  [[nodiscard]] Standing standing() const;
  [[nodiscard]] bool can_be_granted(const Standing& standing) const;
  [[nodiscard]] Violation violation_of(const Standing& standing) const;
  void consult();
  void decide();
  void ask(const Standing& standing);
  void refuse(const Standing& standing, Approval approval);
  [[nodiscard]] std::string alternatives(const PartDecision& decision) const;

  EventLoop& loop_;
  Children& children_;
  const Session& session_;
  const RunSpec& spec_;
  RunApprovals& approvals_;
  RunRecord& record_;
  Observer observer_;
  std::unique_ptr<Guard> guard_;
  Timer later_;
  bool cancelled_ = false;
  bool was_approved_ = false;
  bool recorded_ = false;
};

}  // namespace sbx
