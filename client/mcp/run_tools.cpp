// The tools that start a command.

#include <sys/stat.h>

#include <memory>

#include "client/mcp/call.hpp"
#include "client/remote_run.hpp"
#include "policy/text.hpp"

namespace sbx::mcp {
namespace {

DeclaredCall declared_call(const Call& call) {
  const Fields& arguments = call.arguments;
  for (const char* key : {"command", "argv", "directory", "unsandboxed", "reason"}) {
    if (arguments.has(key)) Fields::fail(key, R"(does not go with "declared")");
  }
  const std::string name = arguments.text("declared");
  const Parameters& values = call.session.offer().declared.at(name);
  try {
    check_arguments(values, arguments.has("values") ? arguments.object("values").raw() : json::object());
  } catch (const RpcError& error) {
    Fields::fail("values", "of " + name + " must be " + usage_of(values) + ", but " + error.what());
  }
  return {name, read_values(arguments)};
}

void choose_shell(const Call& call, RunRequest& request) {
  const Fields& arguments = call.arguments;
  if (arguments.has("values")) Fields::fail("values", R"(is only for "declared")");
  if (arguments.has("command") == arguments.has("argv"))
    Fields::fail("command",
                 arguments.has("argv") ? R"(does not go with "argv")" : R"(is missing; give it or "argv")");
  if (arguments.has("argv") && arguments.texts("argv").empty()) Fields::fail("argv", "must name a program");
  request.command =
      arguments.has("argv") ? Command(arguments.texts("argv")) : Command(arguments.text("command"));
  if (const auto directory = arguments.optional_text("directory"))
    request.session.directory = call.session.path_of(*directory);
  request.unsandboxed = arguments.flag("unsandboxed");
  if (request.unsandboxed) request.reason = read_reason(arguments);
  if (!request.unsandboxed && arguments.has("reason"))
    Fields::fail("reason", R"(is only for "unsandboxed": true)");
}

RunRequest request_of(const Call& call) {
  RunRequest request;
  request.session = call.session.request();
  if (!call.turn.empty()) request.session.environment["SBX_TURN"] = call.turn;
  if (call.arguments.has("declared")) {
    request.declared = declared_call(call);
  } else {
    choose_shell(call, request);
  }
  request.umask = ::umask(0);
  ::umask(static_cast<mode_t>(request.umask));
  request.timeout = call.arguments.seconds("timeout");
  request.merge_output = true;
  return request;
}

/// Follows one run to its result.
class Follower {
 public:
  Follower(Call& call, const RunRequest& request) : call_(call), run_(call.client, request) {
    call.session.adopt(run_.id());
    report("is running");
  }

  void take(const Message& message) {
    const auto event = run_.interpret(message);
    if (!event) return;
    if (const auto* output = std::get_if<Output>(&*event)) output_ += output->bytes;
    if (const auto* waiting = std::get_if<Waiting>(&*event))
      report("waits for the user: " + waiting->operation + " " + printable(waiting->target, 400));
    if (std::holds_alternative<Resumed>(*event)) report("is running");
    if (const auto* result = std::get_if<RunResult>(&*event)) finish(*result);
  }

 private:
  void report(const std::string& state) { call_.status = run_.id() + " " + state; }

  void finish(const RunResult& result) {
    call_.answer = answer_of(result);
    call_.answer->output = std::move(output_);
    if (result.left_running != 0)
      call_.answer->add_notice("Here, use read_job for sbxctl logs, and stop_job for sbxctl kill.");
  }

  Call& call_;
  RemoteRun run_;
  std::string output_;
};

}  // namespace

void run_command(Call& call) {
  RunRequest request = request_of(call);
  request.shape.emplace();
  call.on_message = [follower = std::make_shared<Follower>(call, request)](const Message& message) {
    follower->take(message);
  };
}

void start_job(Call& call) {
  RunRequest request = request_of(call);
  request.background = true;
  const json::object started = call.client.call("run.start", sbx::to_json(request));
  const std::string run = Fields(started).text("run");
  if (Fields(started).flag("refused")) {
    call.await("run.wait", {{"run", run}}, [&call](const Fields& reply) {
      call.answer = answer_of(read_run_result(reply.object("result")));
    });
    return;
  }
  call.session.adopt(run);
  call.answer = {.facts = {{"run", run}, {"session", Fields(started).text("session")}},
                 .notice = run + " is in the background. Follow it with read_job or wait_job."};
}

}  // namespace sbx::mcp
