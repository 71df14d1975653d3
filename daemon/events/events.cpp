#include "daemon/events/events.hpp"

#include <algorithm>

#include "protocol/rpc/message.hpp"

namespace sbx {

namespace {

struct Route {
  Event event;
  std::string_view name;  ///< For subscribers; empty if they do not hear it.
  std::optional<EntryType> entry{};
  bool is_provisional = false;
};

constexpr auto routes = std::to_array<Route>({
    {Event::session_opened, "session-opened"},
    {Event::session_closed, "session-closed"},
    {Event::policy_loaded, "", EntryType::policy},
    {Event::policy_changed, "policy-changed"},
    {Event::grant_changed, "grant", EntryType::grant},
    {Event::question_ended, "question-ended", EntryType::question},
    {Event::run_started, "run-started"},
    {Event::run_continues, "", EntryType::run, true},
    {Event::violation, "violation"},
    {Event::violation_counted, "", EntryType::refusal},
    {Event::waiting, "waiting"},
    {Event::resumed, "resumed"},
    {Event::traffic, "", EntryType::traffic},
    {Event::login_used, "", EntryType::credential},
    {Event::guard_answered, "", EntryType::guard},
    {Event::run_finished, "run-finished"},
    {Event::run_stored, "", EntryType::run},
    {Event::job_ended, "job-ended"},
    {Event::job_stored, "", EntryType::job},
});

}  // namespace

void Events::subscribe(const std::shared_ptr<Connection>& connection, std::optional<std::string> session) {
  std::erase_if(subscribers_, [&](const Subscriber& old) { return old.connection.lock() == connection; });
  subscribers_.push_back({connection, std::move(session)});
}

void Events::publish(Event event, const std::string& session, json::object details) {
  const Route& route = *std::ranges::find(routes, event, &Route::event);
  std::erase_if(subscribers_, [](const Subscriber& subscriber) { return subscriber.connection.expired(); });
  if (!route.name.empty()) ++sequence_;
  if (!route.name.empty() && !subscribers_.empty()) {
    json::object params{{"event", route.name},
                        {"sequence", sequence_},
                        {"time", format_time(wall_time_now())},
                        {"session", session}};
    params.insert(details.begin(), details.end());
    const std::string line = notification_line("event", std::move(params));
    for (const Subscriber& subscriber : subscribers_) {
      if (subscriber.session.value_or(session) == session) subscriber.connection.lock()->push(line);
    }
  }
  if (route.entry) ledger_.record(*route.entry, session, std::move(details), route.is_provisional);
}

}  // namespace sbx
