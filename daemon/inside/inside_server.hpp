#pragma once

#include <list>
#include "daemon/sessions/session.hpp"

namespace sbx {

struct Broker;

/// Serves one run's connections to its session's actions. Whoever is at their other end is hostile, and can
/// do nothing on them but list the actions, or call one.
class ActionServer {
 public:
  /// `waiting_changed` is called when `waits_for_a_person` may have.
  ActionServer(Broker& broker, std::shared_ptr<Session> session, std::string run, Callback waiting_changed);
  ActionServer(const ActionServer&) = delete;
  ActionServer& operator=(const ActionServer&) = delete;
  ~ActionServer() = default;

  void accept(Fd socket);
  /// The run's processes have gone.
  void close();
  [[nodiscard]] bool waits_for_a_person() const;

 private:
  class Line;

  void record_refusal(const std::string& action, const std::string& why);

  Broker& broker_;
  std::shared_ptr<Session> session_;
  std::string run_;
  Callback waiting_changed_;
  std::list<std::shared_ptr<Line>> lines_;
  int refusals_ = 0;
};

}  // namespace sbx
