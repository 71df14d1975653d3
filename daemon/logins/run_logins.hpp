#pragma once

#include "daemon/approvals/run_approvals.hpp"
#include "daemon/logins/run_secrets.hpp"
#include "policy/logins/login_use.hpp"

namespace sbx {

/// Decides whether one run may use a login, and records each use.
class RunLogins : public std::enable_shared_from_this<RunLogins> {
 public:
  /// Nothing if it is allowed; otherwise the violation, which has been reported.
  using Permitted = std::function<void(const std::optional<Violation>&)>;
  struct Request {
    LoginUse use;
    std::string source;  ///< Where the login comes from.
    std::string program;
    std::function<bool()> is_wanted;  ///< False once its client has gone.
  };

  RunLogins(EventLoop& loop, Children& children, const Session& session, RunApprovals& approvals,
            RunRecord& record)
      : loop_(loop), children_(children), session_(session), approvals_(approvals), record_(record) {}

  /// Asks the user if need be. It does not call back once the run has gone.
  void permit(Request request, const Permitted& then);
  /// Writes the reads since the last time to the ledger.
  void record_reads();
  /// Where the logins that it has used come from.
  [[nodiscard]] const std::vector<std::string>& used() const { return used_; }

 private:
  void decide(const Request& request, const Permitted& then);
  void record(const Request& request);

  EventLoop& loop_;
  Children& children_;
  const Session& session_;
  RunApprovals& approvals_;
  RunRecord& record_;
  std::vector<std::string> used_;
  std::map<std::pair<std::string, std::string>, std::int64_t> reads_;  ///< By target and source.
};

}  // namespace sbx
