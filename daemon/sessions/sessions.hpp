#pragma once

#include "daemon/events/events.hpp"
#include "daemon/loop/event_loop.hpp"
#include "daemon/sessions/grants.hpp"
#include "daemon/startup/backends.hpp"

namespace sbx {

/// Opens and closes sessions.
class Sessions {
 public:
  using Use = std::function<void(const std::shared_ptr<Session>&)>;

  /// An implicit session is closed when nothing has run in it for `idle_limit`.
  Sessions(EventLoop& loop, const DaemonPaths& paths, Backends& backends, Events& events, SessionTable& table,
           const Grants& grants, PolicyChanges& changes, Clock::duration idle_limit);

  /// Null if it is not open. Throws `session-conflict` if it is open with other options.
  [[nodiscard]] std::shared_ptr<Session> find(const SessionRequest& request) const;
  /// Throws `unknown-session` in place of null.
  [[nodiscard]] std::shared_ptr<Session> require(const SessionRequest& request) const;

  /// Finds or opens it. It first follows a change of the links on the way to its rules, and an implicit
  /// session also one of its policy files. `failed` hears what is thrown later, by `then` too.
  void open(const SessionRequest& request, const Done& failed, const Use& then);
  /// Ends its commands and its children, and removes its temporary directory.
  void close(const std::shared_ptr<Session>& session, Callback then);
  /// Calls back once every session, also one that was already closing, is closed. None opens after this.
  void close_all(Callback then);
  [[nodiscard]] bool is_stopping() const { return is_stopping_; }

 private:
  void require_running() const;
  void load_child(const SessionRequest& request, const Done& failed, const Use& then);
  void load_new(const SessionRequest& request, const Done& failed, const Use& then);
  std::shared_ptr<Session> add(const SessionRequest& request, const PolicySource& source,
                               LoadedPolicy loaded);
  std::shared_ptr<Session> admit(std::shared_ptr<Session> session);
  [[nodiscard]] std::string invent_name(const PolicySource& source) const;
  void collect_idle();
  void settle();

  EventLoop& loop_;
  const DaemonPaths& paths_;
  Backends& backends_;
  Events& events_;
  SessionTable& table_;
  const Grants& grants_;
  PolicyChanges& changes_;
  Clock::duration idle_limit_;
  bool is_stopping_ = false;
  int unsettled_ = 0;  ///< Sessions that are opening or closing.
  std::vector<Callback> when_settled_;
  Timer collector_;
};

}  // namespace sbx
