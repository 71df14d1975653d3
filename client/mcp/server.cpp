#include "client/mcp/server.hpp"

#include <algorithm>
#include <array>
#include <csignal>

#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "platform/posix/signal_pipe.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/text.hpp"

namespace sbx::mcp {
namespace {

constexpr std::chrono::seconds between_reports{1};
constexpr std::string_view tools_changed = "notifications/tools/list_changed";

std::string turn_of(const Request& request) {
  const json::value* meta = request.params.if_contains("_meta");
  boost::system::error_code failure;
  const json::value* turn =
      meta == nullptr ? nullptr : meta->find_pointer("/x-codex-turn-metadata/turn_id", failure);
  return turn != nullptr && turn->is_string() ? printable(turn->get_string(), 200) : "";
}

}  // namespace

void Server::serve(int stop) {
  for (bool is_open = true; is_open;) {
    std::vector<int> sources{stop, STDIN_FILENO, session_.events_fd()};
    std::size_t source = sources.size();
    for (const Pending& pending : pending_) sources.push_back(pending.call->client.fd());
    const std::vector<bool> readable = await_readable(sources, milliseconds_to_wait());
    if (readable[0]) return;
    for (auto pending = pending_.begin(); pending != pending_.end(); ++source)
      pending = advance(*pending, readable[source]) ? pending_.erase(pending) : std::next(pending);
    if (readable[2]) session_.take_events();
    if (readable[1]) is_open = read_input();
    if (session_.take_change()) announce_change();
    write_all(STDOUT_FILENO, std::exchange(outgoing_, {}));
  }
}

int Server::milliseconds_to_wait() const {
  if (pending_.empty()) return -1;
  Clock::time_point first = Clock::time_point::max();
  for (const Pending& pending : pending_)
    first = std::min({first, pending.next_report, pending.call->deadline});
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(first - Clock::now());
  return std::max(static_cast<int>(left.count()), 0);
}

bool Server::read_input() {
  std::array<char, 65536> chunk;
  const ssize_t size = uninterrupted([&] { return ::read(STDIN_FILENO, chunk.data(), chunk.size()); });
  if (size < 0 && errno == EAGAIN) return true;
  if (size <= 0) {
    take_piece("\n");
    return false;
  }
  for (std::string_view rest(chunk.data(), static_cast<std::size_t>(size)); !rest.empty();) {
    const std::size_t length = std::min(rest.find('\n'), rest.size() - 1) + 1;
    take_piece(rest.substr(0, length));
    rest.remove_prefix(length);
  }
  return true;
}

/// A piece holds no more than the end of one line, so that a line that is too long costs no other.
void Server::take_piece(std::string_view piece) {
  try {
    if (!skips_line_) lines_.append(piece);
    while (const auto line = lines_.next()) take_line(*line);
  } catch (const RpcError& error) {
    outgoing_ +=
        failure_line({}, RpcError(Fault::invalid_request, std::string(error.what()) + "; send less"));
    lines_ = LineBuffer(max_line_bytes);
    skips_line_ = true;
  }
  if (piece.ends_with('\n')) skips_line_ = false;
}

void Server::take_line(std::string_view line) {
  Request request;
  try {
    read_request(line, request);
    if (!request.id.is_null()) return dispatch(request);
    if (request.method == "notifications/cancelled") cancel(request);
  } catch (const std::exception& error) {
    outgoing_ += failure_line(request.id, error);
  }
}

void Server::dispatch(const Request& request) {
  struct Method {
    std::string_view name;
    void (Server::*handle)(const Request&);
    std::optional<Era> only_in{};
  };
  static constexpr std::array<Method, 6> methods{{{"initialize", &Server::initialize, Era::handshake},
                                                  {"ping", &Server::ping, Era::handshake},
                                                  {"server/discover", &Server::discover, Era::stateless},
                                                  {"subscriptions/listen", &Server::listen, Era::stateless},
                                                  {"tools/list", &Server::list_tools},
                                                  {"tools/call", &Server::call_tool}}};
  if (std::ranges::any_of(pending_, [&](const Pending& other) { return other.request.id == request.id; }) ||
      std::ranges::any_of(subscriptions_, [&](const Subscription& other) { return other.id == request.id; }))
    throw RpcError(Fault::invalid_request, "a request with this id is still open; use a new id");
  const auto* method = std::ranges::find(methods, request.method, &Method::name);
  if (method == methods.end() || (method->only_in == Era::handshake && request.era == Era::stateless))
    throw RpcError(Fault::unknown_method,
                   "no method " + printable(request.method, 80) + "; there are only tools");
  if (request.era == Era::handshake && method->only_in != Era::handshake &&
      (!initialized_ || method->only_in == Era::stateless)) {
    Fields::fail("_meta", std::string("must give io.modelcontextprotocol/protocolVersion 2026-07-28") +
                              (method->only_in ? "" : ", unless initialize comes first"));
  }
  (this->*method->handle)(request);
}

void Server::cancel(const Request& notification) {
  const json::value* id = notification.params.if_contains("requestId");
  if (id == nullptr) return;
  pending_.remove_if([&](const Pending& pending) { return pending.request.id == *id; });
  std::erase_if(subscriptions_, [&](const Subscription& subscription) { return subscription.id == *id; });
}

void Server::reply(const Request& request, json::object result) {
  outgoing_ += reply_line(request, std::move(result));
}

void Server::initialize(const Request& request) {
  reply(request, greeting(Fields(request.params).text("protocolVersion")));
  initialized_ = true;
}

void Server::ping(const Request& request) { reply(request, {}); }
void Server::discover(const Request& request) { reply(request, discovery()); }

void Server::listen(const Request& request) {
  const bool wants_tools = Fields(request.params).object("notifications").flag("toolsListChanged");
  if (subscriptions_.size() >= max_subscriptions)
    throw RpcError(Fault::limit_exceeded,
                   counted(max_subscriptions, "subscription") + " are open; cancel one");
  json::object params;
  json::object& honoured = params["notifications"].emplace_object();
  if (wants_tools) honoured["toolsListChanged"] = true;
  outgoing_ += subscription_line(request.id, "notifications/subscriptions/acknowledged", std::move(params));
  subscriptions_.push_back({request.id, wants_tools});
}

void Server::announce_change() {
  if (initialized_) outgoing_ += notification_line(tools_changed, {});
  for (const Subscription& subscription : subscriptions_) {
    if (subscription.wants_tools) outgoing_ += subscription_line(subscription.id, tools_changed, {});
  }
}

void Server::list_tools(const Request& request) {
  if (Fields(request.params).has("cursor")) Fields::fail("cursor", "is not needed; the list has one page");
  session_.open();
  json::object listing = session_.offer().listing();
  reply(request, request.era == Era::stateless ? cacheable(std::move(listing)) : std::move(listing));
}

void Server::call_tool(const Request& request) {
  const Fields params(request.params);
  if (!is_tool(params.text("name")))
    Fields::fail(params.text("name"), "is no tool of this server; see tools/list");
  if (params.has("arguments")) static_cast<void>(params.object("arguments"));
  // The call refers to its arguments, so it is made where it will stay.
  std::list<Pending> fresh;
  Pending& pending = fresh.emplace_back(Pending{request});
  try {
    start(pending);
  } catch (const std::exception& error) {
    // As a result and not as an error of the protocol, which a host need not show to the model.
    return reply(request, to_json(answer_of(error)));
  }
  if (!advance(pending, false)) pending_.splice(pending_.end(), fresh);
}

void Server::start(Pending& pending) {
  if (pending_.size() >= max_calls)
    throw RpcError(Fault::limit_exceeded, counted(max_calls, "call") + " are going on; wait for one of them");
  Client client = session_.open();
  const std::string name = Fields(pending.request.params).text("name");
  const Tool* tool = session_.offer().find(name);
  if (tool == nullptr)
    throw RpcError(Fault::forbidden,
                   "the policy does not enable " + name + "; the tools are " + session_.offer().names());
  json::value& given = pending.request.params["arguments"];
  const json::object& arguments = given.is_null() ? given.emplace_object() : given.as_object();
  pending.call =
      std::make_unique<Call>(Call{session_, std::move(client), Fields(arguments), turn_of(pending.request)});
  pending.next_report = Clock::now() + between_reports;
  try {
    check_arguments(tool->parameters, arguments);
    tool->work(*pending.call);
  } catch (const RpcError& error) {
    if (error.fault() != Fault::invalid_params) throw;
    throw RpcError(error.fault(),
                   error.what() + (". Nothing was done. " + name) + " takes " + usage_of(tool->parameters));
  }
}

/// Returns whether the call is over.
bool Server::advance(Pending& pending, bool readable) {
  Call& call = *pending.call;
  try {
    if (readable) call.client.fill();
    call.advance();
  } catch (const std::exception& error) {
    call.answer = answer_of(error);
  }
  if (call.answer) {
    reply(pending.request, to_json(std::move(*call.answer)));
    return true;
  }
  if (Clock::now() < pending.next_report) return false;
  pending.next_report = Clock::now() + between_reports;
  if (const json::value& token = pending.request.progress_token; !token.is_null()) {
    outgoing_ += notification_line(
        "notifications/progress",
        {{"progressToken", token}, {"progress", ++pending.reports}, {"message", call.status}});
  }
  return false;
}

}  // namespace sbx::mcp

namespace sbx::ctl {

int serve_mcp(const Arguments& arguments) {
  if (const auto policy = arguments.get("--policy"); policy == "/dev/stdin" || policy == "/dev/fd/0")
    throw UsageError("standard input carries the protocol; give --policy a file");
  mcp::ServedSession session(session_request(arguments));
  const SignalPipe signals{SIGINT, SIGTERM, SIGHUP};
  set_signal_action(SIGPIPE, SIG_IGN);
  try {
    mcp::Server(session).serve(signals.fd());
  } catch (const std::exception&) {
    session.end_own_runs();
    throw;
  }
  session.end_own_runs();
  return 0;
}

}  // namespace sbx::ctl
