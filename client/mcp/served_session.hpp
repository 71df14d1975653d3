#pragma once

#include <map>
#include <optional>
#include <string>

#include "client/client.hpp"
#include "client/mcp/mcp_tools.hpp"
#include "protocol/messages/session_request.hpp"

namespace sbx::mcp {

/// The most violations that one answer lists.
constexpr std::size_t max_violations = 20;

/// The one session that a server works in. It outlives the daemon, and opens the session again when needed.
class ServedSession {
 public:
  explicit ServedSession(SessionRequest request) : request_(std::move(request)) {}

  /// A new connection to `broker.sock`. The session is then open, and `offer` is that of its present policy.
  Client open();

  /// It names the workspace, so that another directory in it cannot pick another session.
  [[nodiscard]] const SessionRequest& request() const { return request_; }
  [[nodiscard]] const McpTools& offer() const { return offer_; }
  /// A model's path, made absolute. No shell has filled in its `~`.
  [[nodiscard]] std::string path_of(const std::string& given) const;
  /// The run as `run.show` gives it. Another session's is as unknown as one that never was.
  json::object find_job(Client& client, const std::string& run) const;

  /// Readable when `take_events` has work; negative while no daemon is known.
  [[nodiscard]] int events_fd() const { return events_ ? events_->fd() : -1; }
  /// Does not wait.
  void take_events();
  /// Whether the policy has changed since this was last asked.
  bool take_change() { return std::exchange(changed_, false); }

  /// Notes a run that this server started, until its last process has gone.
  void adopt(const std::string& run) { own_runs_.try_emplace(run); }
  /// The first violations of such a run, which its result will not have before it ends.
  json::array violations_of(const std::string& run);
  /// Returns once they have all gone.
  void end_own_runs();

 private:
  void settle_in(const std::string& workspace);
  void follow(const Client& client, const std::string& name);
  void take_event(const Fields& event);
  void note_policy(const std::string& identity);

  SessionRequest request_;
  std::optional<bool> was_joined_;  ///< Whether another opened the session.
  std::string name_;
  std::optional<Client> events_;
  McpTools offer_;
  std::string offered_policy_;
  std::string latest_policy_;
  bool changed_ = false;
  std::map<std::string, json::array> own_runs_;
};

}  // namespace sbx::mcp
