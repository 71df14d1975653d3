#pragma once

#include "daemon/ledger/ledger.hpp"
#include "daemon/rpc/connection.hpp"
#include "protocol/rpc/json.hpp"

namespace sbx {

enum class Event : std::uint8_t {
  session_opened,
  session_closed,
  policy_loaded,
  policy_changed,
  grant_changed,
  question_ended,
  run_started,
  run_continues,
  violation,
  violation_counted,
  waiting,
  resumed,
  traffic,
  login_used,
  guard_answered,
  run_finished,
  run_stored,
  job_ended,
  job_stored,
};

/// The one stream of all that happens in the daemon. A table says which events the subscribers hear, and
/// which the ledger keeps.
class Events {
 public:
  explicit Events(Ledger& ledger) : ledger_(ledger) {}

  void publish(Event event, const std::string& session, json::object details);
  /// Replaces the client's earlier subscription. It hears each event after the present `sequence`.
  void subscribe(const std::shared_ptr<Connection>& connection, std::optional<std::string> session);
  /// The number of the latest event.
  [[nodiscard]] std::int64_t sequence() const { return sequence_; }

 private:
  struct Subscriber {
    std::weak_ptr<Connection> connection;
    std::optional<std::string> session;
  };

  Ledger& ledger_;
  std::vector<Subscriber> subscribers_;
  std::int64_t sequence_ = 0;
};

}  // namespace sbx
