#include "daemon/events/events.hpp"

#include "daemon/rpc/connection.hpp"
#include "protocol/messages/wall_time.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx {

void Events::subscribe(const std::shared_ptr<Connection>& connection, std::optional<std::string> session) {
  std::erase_if(subscribers_, [&](const Subscriber& old) {
    return old.connection.expired() || old.connection.lock() == connection;
  });
  subscribers_.push_back({connection, std::move(session)});
}

void Events::publish(std::string_view event, const std::string& session, const json::object& details) {
  std::erase_if(subscribers_, [](const Subscriber& subscriber) { return subscriber.connection.expired(); });
  if (subscribers_.empty()) return;
  json::object params{{"event", event}, {"time", format_time(wall_time_now())}, {"session", session}};
  params.insert(details.begin(), details.end());
  const std::string line = notification_line("event", std::move(params));
  for (const Subscriber& subscriber : subscribers_) {
    if (subscriber.session.value_or(session) == session) subscriber.connection.lock()->push(line);
  }
}

}  // namespace sbx
