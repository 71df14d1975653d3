#pragma once

#include <map>
#include <memory>
#include <optional>

#include "daemon/approvals/run_approvals.hpp"
#include "daemon/logins/run_logins.hpp"
#include "daemon/network/name_table.hpp"
#include "daemon/network/served_connection.hpp"
#include "daemon/report/run_record.hpp"
#include "daemon/sessions/proxy_variables.hpp"
#include "protocol/rpc/fields.hpp"

namespace sbx {

/// One run's side of the proxy: its rules, its connections, and how much has passed through them.
class RunNetwork : public std::enable_shared_from_this<RunNetwork> {
 public:
  static constexpr std::size_t max_links_per_run = 2048;
  static constexpr std::size_t max_links = 4096;
  /// Nothing if it is allowed; otherwise the violation, which has been reported.
  using Permitted = std::function<void(const std::optional<Violation>&)>;

  RunNetwork(EventLoop& loop, Children& children, const Session& session, std::shared_ptr<NameTable> names,
             RunApprovals& approvals, RunRecord& record);

  [[nodiscard]] RunSecrets& secrets() { return secrets_; }
  [[nodiscard]] RunLogins& logins() const { return *logins_; }

  /// Those that it has reached.
  [[nodiscard]] std::vector<std::string> hosts() const;

  // For the run.
  /// Puts sbx's SSH agent in place of the user's, unless the policy allows that one.
  void offer_agent(Environment& environment);
  /// Whether it is only SSH looking for keys that it does not need, since it has that agent.
  [[nodiscard]] bool is_needless(const Violation& violation) const;
  /// Answers git's request for a login, if its host is allowed.
  void ask_git(const Fields& request, const std::function<void(const std::string&)>& then);
  void accept(const Handover& handover, Fd socket);
  void dial(const report::Dial& dial, std::function<void(int error)> ready);
  void abandon(std::int64_t ticket);
  /// Takes the run's present rules, and closes what they no longer allow.
  void follow_policy();
  void processes_started() { attempt_ = std::make_shared<bool>(); }
  void processes_gone();
  /// A command may send the proxy a request and exit at once, and its refusal still belongs in the result.
  /// This calls back when what has been sent is judged, which may be at once.
  void when_judged(Callback then);
  /// Writes what has passed since the last time to the ledger.
  void record_traffic();

  // For its links.
  /// One has read from its client.
  void note_reading();
  [[nodiscard]] const NetworkRules& rules() const { return rules_; }
  [[nodiscard]] const Environment& proxy_settings() const { return proxy_settings_; }
  const std::vector<std::string>& users_trust();
  /// The allowed host for which the user's known_hosts has that key. If there is none, that is reported.
  std::optional<Destination> ssh_host(const std::string& host_key);
  [[nodiscard]] NameTable& names() const { return *names_; }
  /// For a destination that the rules refuse: asks the user. `remark` goes before the rule in the report. If
  /// the policy has changed meanwhile, the callback gets nothing, and the caller must judge again.
  RunApprovals::Ticket permit(const Destination& destination, const Caller& caller, const std::string& remark,
                              const Permitted& then);
  void withdraw(RunApprovals::Ticket ticket) { approvals_.withdraw(ticket, Withdrawal::run_ended); }
  Violation refuse(Violation violation, const Caller& caller, Approval approval = Approval::never);
  /// How long the next refusal of a connection is held back. Some clients try again at once, without end.
  Clock::duration pause_for_refusal(const std::string& target);
  void note_failure(const std::string& sentence) { record_.network_failure(sentence); }
  std::shared_ptr<Traffic> traffic_to(const Destination& destination);

 private:
  bool has_room();
  void await_agents_client();
  void answer_datagrams(Watch& socket);
  [[nodiscard]] bool has_unread_request() const;

  EventLoop& loop_;
  const Session& session_;
  std::shared_ptr<NameTable> names_;
  RunApprovals& approvals_;
  RunRecord& record_;
  RunSecrets secrets_;
  std::shared_ptr<RunLogins> logins_;
  std::vector<std::string> trust_;
  std::list<Watch> name_servers_;
  std::optional<Watch> agent_;
  std::string agents_name_;
  std::string users_agent_;
  Environment proxy_settings_;
  NetworkRules rules_;
  std::vector<std::weak_ptr<ServedConnection>> links_;
  std::map<std::int64_t, std::weak_ptr<ServedConnection>> dialled_;  ///< By the supervisor's ticket.
  std::map<std::string, std::shared_ptr<Traffic>> traffic_;
  /// Goes when the attempt's processes have, and with it the right to answer their calls.
  std::shared_ptr<bool> attempt_;
  std::map<std::string, int> refusals_;  ///< By target.
  Callback when_judged_;
  Timer judging_{loop_};
};

}  // namespace sbx
