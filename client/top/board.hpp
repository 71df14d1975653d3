#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "policy/load/grant.hpp"
#include "protocol/messages/question.hpp"
#include "protocol/rpc/fields.hpp"

namespace sbx::ctl {

struct RunRow {
  std::string id;
  std::string command;
  std::string state;  ///< As in `running` or `exit 1`.
  bool has_ended = false;
  std::string output{};
  std::set<std::string> hosts{};
  std::set<std::string> logins{};
};

struct SessionRow {
  std::string name;
  std::string workspace;
  std::deque<RunRow> runs{};  ///< The latest first.
};

struct RefusalRow {
  std::string key;  ///< What a refusal shares with those that the same grant would allow.
  std::string time;
  std::string session;
  std::string run;
  Violation violation;
  std::optional<Permission> remedy;
};

/// What `sbxctl top` knows of the daemon. It does no I/O.
class Board {
 public:
  /// As `events.subscribe` describes it.
  void add_session(const Fields& session);
  /// A run or a refusal from before, or a host or a login of a run. They come in the ledger's order.
  void add_entry(const Fields& entry);
  /// As in `grant.list`.
  void add_grant(const Fields& fields);
  void take_event(const Fields& event);
  void take_approval(const Fields& event);
  /// A reply to `run.watch`.
  void take_glimpse(const std::string& run, const Fields& reply);

  /// Null if it is not on the board.
  [[nodiscard]] const SessionRow* session(const std::string& name) const;

  std::deque<SessionRow> sessions;  ///< The one that started a run last comes first.
  std::deque<RefusalRow> refusals;  ///< The latest first.
  std::optional<Question> question;
  std::int64_t waiting = 0;  ///< Questions after that one.

 private:
  RunRow* find_run(const std::string& id);
  void add_run(const std::string& session, RunRow run);
  void add_refusal(const Fields& where, const Fields& violation);
  [[nodiscard]] bool is_settled_by(const RefusalRow& refusal, const Grant& grant) const;

  std::vector<Grant> silences_;
};

}  // namespace sbx::ctl
