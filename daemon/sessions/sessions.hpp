#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "daemon/rpc/responder.hpp"
#include "daemon/sessions/session.hpp"

namespace sbx {

struct Broker;

/// The open sessions. Where a call goes on later, what fails then is sent to the responder.
class Sessions {
 public:
  using Use = std::function<void(const std::shared_ptr<Session>&)>;

  /// An implicit session is closed when nothing has run in it for `idle_limit`.
  Sessions(Broker& broker, Clock::duration idle_limit);

  /// Null if it is not open. Throws `session-conflict` if it is open with other options.
  [[nodiscard]] std::shared_ptr<Session> find(const SessionRequest& request) const;
  /// Throws `unknown-session` in place of null.
  [[nodiscard]] std::shared_ptr<Session> require(const SessionRequest& request) const;
  [[nodiscard]] std::shared_ptr<Session> require(const std::string& name) const;
  /// Null if it is not open.
  [[nodiscard]] std::shared_ptr<Session> named(const std::string& name) const;
  /// Finds or opens it. It first follows a change of the links on the way to its rules, and an implicit
  /// session also one of its policy files.
  void open(const SessionRequest& request, const Responder& responder, const Use& then);
  /// Ends its commands and its children, and removes its temporary directory.
  void close(const std::shared_ptr<Session>& session, Callback then);
  /// Calls back once every session, also one that was already closing, is closed.
  void close_all(Callback then);

  [[nodiscard]] std::vector<std::shared_ptr<Session>> list() const;

 private:
  void load_child(const SessionRequest& request, const Responder& responder, const Use& then);
  std::shared_ptr<Session> admit(std::shared_ptr<Session> session);
  [[nodiscard]] bool is_idle(const Session& session) const;
  void load_new(const SessionRequest& request, const Responder& responder, const Use& then);
  std::shared_ptr<Session> add(const SessionRequest& request, const PolicySource& source,
                               LoadedPolicy loaded);
  [[nodiscard]] std::string invent_name(const PolicySource& source) const;
  void collect_idle();
  void settle();

  Broker& broker_;
  Clock::duration idle_limit_;
  std::map<std::string, std::shared_ptr<Session>> open_;
  int unsettled_ = 0;  ///< Sessions that are opening or closing.
  std::vector<Callback> when_settled_;
  Timer collector_;
};

}  // namespace sbx
