#include "daemon/inside/inside_server.hpp"

#include "daemon/inside/agent_calls.hpp"
#include "policy/secrets/secrets.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx {

namespace {

constexpr std::size_t max_connections = 16;
constexpr std::size_t max_line_bytes = std::size_t{512} << 10U;
constexpr std::size_t max_output_bytes = std::size_t{1} << 20U;
constexpr std::size_t max_input_bytes = std::size_t{256} << 20U;
constexpr std::size_t max_messages = 100'000;

json::object list_actions(const Session& session) {
  json::array actions;
  for (const auto& [name, action] : session.policy().commands.actions)
    actions.push_back({{"name", name},
                       {"usage", action.usage(name)},
                       {"description", encode_bytes(action.description)},
                       {"ask", action.ask}});
  return {{"actions", std::move(actions)}};
}

}  // namespace

/// One connection, which takes one request.
struct InsideServer::Request {
  std::shared_ptr<Connection> connection;
  std::shared_ptr<Callback> on_close;
  std::weak_ptr<Run> action;
  std::array<std::string, 2> output;
  std::size_t input_bytes = 0;
  std::size_t messages = 0;
  bool expects_input = false;
  bool is_cut = false;

  /// An action that has begun goes on, since half of it may be worse than all. Half of its input is not.
  void hang_up() const {
    if (const auto run = action.lock(); run && !run->has_returned() && (!run->has_started() || expects_input))
      run->cancel();
  }

  void take_input(const Fields& params, const Responder& responder) {
    if (!expects_input) throw RpcError(Fault::invalid_request, "the action takes no input, or no more");
    params.only({"data", "end"});
    std::string bytes = params.has("data") ? params.bytes("data") : "";
    input_bytes += bytes.size();
    // The first message was the call.
    if (input_bytes > max_input_bytes || messages > 1 + max_messages)
      throw RpcError(Fault::limit_exceeded, "an action takes at most 256 MiB of input");
    const auto run = action.lock();
    if (!run || run->has_returned()) return;
    run->streams().write_input(std::move(bytes), params.flag("end"), [responder] { responder.reply({}); });
    expects_input = !params.flag("end");
  }

  void keep(Stream stream, std::string_view bytes) {
    std::string& kept = output.at(static_cast<std::size_t>(stream));
    is_cut = is_cut || bytes.size() > max_output_bytes - kept.size();
    kept += bytes.substr(0, max_output_bytes - kept.size());
  }

  void finish(const RunResult& result) const {
    connection->send(notification_line("action.finished",
                                       {{"run", result.run},
                                        {"outcome", name_of(result.outcome)},
                                        {"exitCode", result.exit_code},
                                        {"stdout", encode_bytes(output[0])},
                                        {"stderr", encode_bytes(output[1])},
                                        {"truncated", is_cut},
                                        {"notice", result.outcome == Outcome::exited ? "" : result.notice}}));
  }
};

void InsideServer::accept(Fd socket) {
  if (requests_.size() >= max_connections) return;
  const auto request = requests_.emplace_back(std::make_shared<Request>());
  const std::weak_ptr weak(request);
  request->connection =
      std::make_shared<Connection>(loop_, std::move(socket), max_line_bytes,
                                   [this, weak](const Message& message, const Responder& responder) {
                                     serve(weak.lock(), message, responder);
                                   });
  request->on_close = request->connection->on_close([this, weak] {
    const auto closed = weak.lock();
    requests_.remove(closed);
    closed->hang_up();
    caller_.keep_time();
  });
}

void InsideServer::serve(const std::shared_ptr<Request>& request, const Message& message,
                         const Responder& responder) {
  const Fields params = message.fields();
  if (++request->messages > 1) {
    if (message.method == "action.input") return request->take_input(params, responder);
    throw RpcError(Fault::invalid_request, "a connection takes one request");
  }
  if (message.method == "action.list") return responder.reply(list_actions(*caller_.session()));
  if (message.method == "credential.get") {
    return caller_.network().ask_git(params, [responder](const std::string& answer) {
      responder.reply({{"answer", encode_bytes(answer)}});
    });
  }
  if (message.method.starts_with("agent.")) return serve_agent(caller_, message, responder);
  if (message.method != "action.call")
    throw RpcError(Fault::forbidden,
                   "this channel takes only action.list, action.call, credential.get and agent.*");
  params.only({"name", "values"});
  call(request, {params.text("name"), read_values(params)});
  responder.reply({{"run", request->action.lock()->id()}, {"input", request->expects_input}});
}

void InsideServer::call(const std::shared_ptr<Request>& request, const DeclaredCall& call) {
  std::shared_ptr<Run> run;
  try {
    request->action = run = actions_.start(call, caller_);
  } catch (const RpcError& error) {
    record_refusal(call.name, error.what());
    throw;
  }
  request->expects_input = run->spec().request.has_input;
  const std::weak_ptr weak(request);
  run->job()->tap([weak](Stream stream, std::string_view bytes) {
    if (const auto open = weak.lock()) open->keep(stream, bytes);
  });
  run->job()->watch(request, [this, weak](const Job& job) {
    const auto open = weak.lock();
    if (open) caller_.keep_time();
    if (open && job.result()) open->finish(*job.result());
    return !open || job.result();
  });
}

void InsideServer::close() {
  for (const auto& request : std::exchange(requests_, {})) request->hang_up();
}

bool InsideServer::waits_for_a_person() const {
  return std::ranges::any_of(requests_, [](const auto& request) {
    const auto run = request->action.lock();
    return run && run->approvals().waits_for_a_person();
  });
}

void InsideServer::record_refusal(const std::string& action, const std::string& why) {
  // A command must not be able to flood the ledger.
  constexpr int most_recorded = 100;
  if (++refusals_ > most_recorded) return;
  json::object details =
      to_json(Violation{.kind = Kind::command,
                        .operation = "run",
                        .target = "sbxctl action " + printable(mask_secrets(action).text, 80),
                        .rule = mask_secrets(why).text,
                        .evidence = Evidence::policy});
  details["decidedBy"] = "rule";
  caller_.record().publish(Event::violation_counted, std::move(details));
}

}  // namespace sbx
