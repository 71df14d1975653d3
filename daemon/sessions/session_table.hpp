#pragma once

#include "daemon/sessions/session.hpp"
#include "protocol/rpc/rpc_error.hpp"

namespace sbx {

/// The open sessions, and who follows them.
class SessionTable {
 public:
  /// Null if it is not open.
  [[nodiscard]] std::shared_ptr<Session> named(const std::string& name) const {
    const auto found = open_.find(name);
    return found == open_.end() ? nullptr : found->second;
  }
  /// Throws `unknown-session` in place of null.
  [[nodiscard]] std::shared_ptr<Session> require(const std::string& name) const {
    if (auto session = named(name)) return session;
    throw RpcError(Fault::unknown_session,
                   "no session " + name.substr(0, 128) + " is open; see: sbxctl session list");
  }
  [[nodiscard]] bool is_open(const Session& session) const { return named(session.name()).get() == &session; }
  void require_open(const Session& session) const {
    if (!is_open(session))
      throw RpcError(Fault::unknown_session, "the session " + session.name() + " was closed");
  }
  [[nodiscard]] std::vector<std::shared_ptr<Session>> list() const {
    std::vector<std::shared_ptr<Session>> sessions;
    sessions.reserve(open_.size());
    for (const auto& [name, session] : open_) sessions.push_back(session);
    return sessions;
  }
  [[nodiscard]] std::size_t size() const { return open_.size(); }

  void add(const std::shared_ptr<Session>& session) { open_.emplace(session->name(), session); }
  void remove(const Session& session) { open_.erase(session.name()); }

  /// In the order in which they hear of a change.
  std::vector<SessionObserver*> observers;

 private:
  std::map<std::string, std::shared_ptr<Session>> open_;
};

}  // namespace sbx
