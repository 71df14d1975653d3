#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/rpc/json.hpp"

namespace sbx {

class Connection;

/// Tells the clients that watch about what happens in all sessions, or in one.
class Events {
 public:
  /// Replaces the client's earlier subscription.
  void subscribe(const std::shared_ptr<Connection>& connection, std::optional<std::string> session);
  /// Spares a caller the work of describing what nobody would hear.
  [[nodiscard]] bool has_subscribers() const { return !subscribers_.empty(); }
  void publish(std::string_view event, const std::string& session, const json::object& details);

 private:
  struct Subscriber {
    std::weak_ptr<Connection> connection;
    std::optional<std::string> session;
  };
  std::vector<Subscriber> subscribers_;
};

}  // namespace sbx
