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
           Grants& grants, PolicyChanges& changes, const SessionRecords& records, Clock::duration idle_limit);

  /// Null if it is not open. Throws `session-conflict` if it is open with other options.
  [[nodiscard]] std::shared_ptr<Session> find(const SessionRequest& request) const;
  /// Throws `unknown-session` in place of null.
  [[nodiscard]] std::shared_ptr<Session> require(const SessionRequest& request) const;

  /// Finds or opens it. It first follows a change of its policy files, or of the links on the way to its
  /// rules. `failed` hears what is thrown later, by `then` too.
  void open(const SessionRequest& request, const Done& failed, const Use& then);
  /// Opens a session again that an earlier daemon had, and calls back; at once if there is none of that name.
  void restore(const std::string& name, const Environment& callers, const Done& failed, const Callback& then);
  /// Ends its commands and its children, removes its temporary directory, and forgets its denials.
  void close(const SessionRequest& request, const std::function<void(const std::string& name)>& then);
  /// Calls back once every session, also one that was already closing, is closed. None opens after this.
  void close_all(Callback then);
  [[nodiscard]] bool is_stopping() const { return is_stopping_; }

 private:
  void require_running() const;
  void load_child(const SessionRequest& request, const Done& failed, const Use& then);
  void load_new(const SessionRequest& request, const std::optional<std::string>& profile, const Done& failed,
                const Use& then);
  void end(const std::shared_ptr<Session>& session, Callback then);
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
  Grants& grants_;
  PolicyChanges& changes_;
  const SessionRecords& records_;
  Clock::duration idle_limit_;
  bool is_stopping_ = false;
  int unsettled_ = 0;  ///< Sessions that are opening or closing.
  std::vector<Callback> when_settled_;
  Timer collector_;
};

}  // namespace sbx
