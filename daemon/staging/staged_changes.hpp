#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "daemon/approvals/run_approvals.hpp"
#include "daemon/loop/children.hpp"
#include "daemon/sessions/session.hpp"
#include "platform/supervision/supervision.hpp"

namespace sbx {

/// Decides the writes to protected files that one run's warden has staged. A version that the user has had is
/// accepted, and the others of an operation make one question.
class StagedChanges : public std::enable_shared_from_this<StagedChanges> {
 public:
  using Release = std::function<void(const order::Release&)>;

  StagedChanges(EventLoop& loop, Children& children, const Session& session, RunApprovals& approvals)
      : loop_(loop), children_(children), session_(session), approvals_(approvals) {}

  void decide(const report::Staged& staged, Release release);
  /// The violations for what was not installed.
  std::vector<Violation> take_held(const report::Held& held, const std::string& run);
  /// What the notice should say about those; empty if there are none.
  [[nodiscard]] std::string remark(const std::string& run) const;

 private:
  struct Operation;

  void search_history(const std::shared_ptr<Operation>& operation);
  void ask(const std::shared_ptr<Operation>& operation);
  void conclude(const std::shared_ptr<Operation>& operation);
  /// Does the work on another thread, and goes on unless the run has gone. A failure accepts nothing more.
  void offload(Callback work, Callback then);

  EventLoop& loop_;
  Children& children_;
  const Session& session_;
  RunApprovals& approvals_;
  std::map<std::string, Approval> answers_;  ///< By path, for those that were not accepted.
  std::set<std::string> held_;
  bool holds_checkout_ = false;
  bool holds_hooks_ = false;
};

}  // namespace sbx
