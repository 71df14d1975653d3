#include "client/mcp/served_session.hpp"

#include "client/sbxctl/cli/requests.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/places.hpp"
#include "platform/posix/unix_socket.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx::mcp {

Client ServedSession::open() {
  Client client = ctl::connect(Socket::broker);
  if (request_.name && was_joined_ != false) {
    try {
      client.call("session.show", to_json(request_));
      was_joined_ = true;
    } catch (const RpcError& error) {
      // Once the user has closed it, this server's own options would open a different one.
      if (error.fault() != Fault::unknown_session || was_joined_) throw;
      was_joined_ = false;
    }
  }
  const json::object opened = client.call("session.open", to_json(request_));
  const Fields session(opened);
  settle_in(session.text("workspace"));
  follow(client, session.text("name"));
  if (session.text("policy") != offered_policy_) {
    const json::object described = client.call("session.describe", to_json(request_));
    const json::object policy = client.call("policy.show", to_json(request_));
    offer_ = make_offer(Fields(policy), Fields(described).text("description"), request_.directory);
    offered_policy_ = Fields(described).text("policy");
  }
  note_policy(offered_policy_);
  return client;
}

void ServedSession::settle_in(const std::string& workspace) {
  request_.options.workspace = workspace;
  // Some hosts start their servers in `/`.
  if (!is_within(request_.directory, workspace)) request_.directory = workspace;
}

void ServedSession::follow(const Client& client, const std::string& name) {
  take_events();
  // An earlier daemon may still be there: one that is ending, or has lost its sockets and not its runs.
  if (events_ && name == name_ && peer_of(events_->fd()).process == peer_of(client.fd()).process) return;
  Client events = ctl::connect(Socket::broker);
  events.call("events.subscribe", {{"session", name}});
  events_ = std::move(events);
  name_ = name;
  offered_policy_.clear();
  take_events();
}

void ServedSession::take_events() {
  try {
    for (; events_; events_->fill()) {
      while (const auto message = events_->buffered()) {
        if (message->method == "event") take_event(message->fields());
      }
      if (!await_readable({events_->fd()}, 0).front()) return;
    }
  } catch (const RpcError&) {
    // Only the next call starts another daemon: the user may have stopped this one.
    events_.reset();
  }
}

void ServedSession::take_event(const Fields& event) {
  const std::string kind = event.text("event");
  if (kind == "policy-changed") note_policy(event.text("policy"));
  if (kind == "job-ended" || (kind == "run-finished" && event.object("result").integer("leftRunning") == 0))
    own_runs_.erase(event.text("run"));
  if (kind != "violation") return;
  const auto run = own_runs_.find(event.text("run"));
  if (run != own_runs_.end() && run->second.size() < max_violations)
    run->second.push_back(event.object("violation").raw());
}

void ServedSession::note_policy(const std::string& identity) {
  changed_ = changed_ || (!latest_policy_.empty() && identity != latest_policy_);
  latest_policy_ = identity;
}

std::string ServedSession::path_of(const std::string& given) const {
  if (given == "~" || given.starts_with("~/"))
    return find_places(request_.environment).home + given.substr(1);
  return absolute_path(request_.directory, given);
}

json::object ServedSession::find_job(Client& client, const std::string& run) const {
  try {
    json::object job = client.call("run.show", {{"run", run}});
    if (Fields(job).text("session") == name_) return job;
  } catch (const RpcError& error) {
    // The daemon's words on a past run tell of it, whichever session it was of.
    if (error.fault() != Fault::unknown_run && error.fault() != Fault::stale_run) throw;
  }
  throw RpcError(Fault::unknown_run, "this session has no run " + printable(run, 80) +
                                         ", or it has expired or ended with an earlier daemon; give the "
                                         "\"run\" of a recent result, or start the command again");
}

json::array ServedSession::violations_of(const std::string& run) {
  take_events();
  const auto found = own_runs_.find(run);
  return found == own_runs_.end() ? json::array() : found->second;
}

void ServedSession::end_own_runs() {
  if (own_runs_.empty()) return;
  auto client = Client::connect_if_running(Socket::broker, request_.environment);
  if (!client) return;
  const json::object listed = client->call("run.list", {{"session", name_}});
  std::size_t awaited = 0;
  for (const Fields& job : Fields(listed).objects("runs")) {
    if (!own_runs_.contains(job.text("run"))) continue;
    client->send("run.cancel", {{"run", job.text("run")}});
    ++awaited;
  }
  for (; awaited > 0; --awaited) client->receive();
}

}  // namespace sbx::mcp
