#include "daemon/inside/inside_server.hpp"

#include <algorithm>
#include <utility>
#include "daemon/handlers/broker.hpp"
#include "daemon/loop/channel.hpp"
#include "platform/posix/files.hpp"
#include "policy/secrets/secrets.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx {
namespace {

constexpr std::size_t max_lines = 16;
constexpr std::size_t max_line_bytes = std::size_t{512} << 10U;
constexpr std::size_t max_output_bytes = std::size_t{1} << 20U;
constexpr std::size_t max_input_bytes = std::size_t{256} << 20U;
constexpr std::size_t max_messages = 100'000;
constexpr std::ptrdiff_t max_at_once = 4;

json::object list_actions(const Session& session) {
  json::array actions;
  for (const auto& [name, action] : session.policy().commands.actions)
    actions.push_back({{"name", name},
                       {"usage", action.usage(name)},
                       {"description", encode_bytes(action.description)},
                       {"ask", action.ask}});
  return {{"actions", std::move(actions)}};
}

void count_call(const Broker& broker, Session& session, const RunSpec::Called& called) {
  // What an action has left running, such as a shared SSH connection, does not keep its place.
  const auto is_action = [](const auto& run) { return run->is_action() && !run->has_returned(); };
  if (std::ranges::count_if(broker.runs.of(session), is_action) >= max_at_once)
    throw RpcError(Fault::limit_exceeded, "4 actions of this session are under way; wait for one to end");
  std::deque<Clock::time_point>& calls = session.calls_of(called.name);
  while (!calls.empty() && Clock::now() - calls.front() >= std::chrono::minutes(1)) calls.pop_front();
  if (std::ssize(calls) >= called.action.per_minute) {
    throw RpcError(Fault::limit_exceeded, "the action " + called.name + " takes " +
                                              counted(calls.size(), "call") + " a minute; try again later");
  }
  calls.push_back(Clock::now());
}

}  // namespace

/// One connection, for one request.
class ActionServer::Line : public std::enable_shared_from_this<Line> {
 public:
  Line(ActionServer& desk, Fd socket)
      : desk_(desk),
        channel_(desk.broker_.loop, std::move(socket), max_line_bytes,
                 {[this](std::string_view line) { receive(parse_message(line)); },
                  [this](const auto& fault) { close(fault); }}) {}

  [[nodiscard]] bool waits_for_a_person() const {
    const auto run = run_.lock();
    return run && run->waits_for_a_person();
  }

  /// An action that has begun goes on, since half of it may be worse than all. Half of its input is not.
  void hang_up() const {
    if (const auto run = run_.lock(); run && !run->has_returned() && (!run->has_started() || expects_input_))
      run->end(Outcome::cancelled);
  }

 private:
  void receive(const Message& message) {
    if (message.method == "action.input" && was_asked_) return take_input(message);
    if (std::exchange(was_asked_, true))
      throw RpcError(Fault::invalid_request, "a connection takes one request");
    if (message.method == "action.list")
      return channel_.send(result_line(message.id, list_actions(*desk_.session_)));
    if (message.method != "action.call")
      throw RpcError(Fault::forbidden, "this channel takes only action.list and action.call");
    message.fields().only({"name", "values"});
    const DeclaredCall call{message.fields().text("name"), read_values(message.fields())};
    try {
      start(call);
    } catch (const RpcError& error) {
      desk_.record_refusal(call.name, error.what());
      throw;
    }
    channel_.send(result_line(message.id, {{"run", run_.lock()->id()}, {"input", expects_input_}}));
  }

  void start(const DeclaredCall& call) {
    Broker& broker = desk_.broker_;
    const std::shared_ptr<Session>& session = desk_.session_;
    broker.require_running();
    if (broker.sessions.named(session->name()) != session)
      throw RpcError(Fault::unknown_session, "the session is closed");
    RunSpec spec(call, desk_.run_, *session);
    count_call(broker, *session, *spec.called);
    const std::string directory = spec.request.session.directory = make_action_directory(broker.paths);
    expects_input_ = spec.request.has_input;
    std::shared_ptr<Run> run;
    try {
      run_ = run = broker.runs.start(session, std::move(spec), nullptr);
    } catch (...) {
      remove_tree(directory);
      throw;
    }
    run->when_gone([&broker, directory] {
      broker.loop.offload([directory] { remove_tree(directory); }, [](const std::exception_ptr&) {});
    });
    run->job().tap([weak = weak_from_this()](Stream stream, std::string_view bytes) {
      if (const auto self = weak.lock()) self->keep(stream, bytes);
    });
    run->job().watch([weak = weak_from_this()](const Job& job) {
      const auto self = weak.lock();
      if (self) self->desk_.waiting_changed_();
      if (self && job.result()) self->finish(*job.result());
      return !self || job.result();
    });
  }

  void take_input(const Message& message) {
    if (!expects_input_) throw RpcError(Fault::invalid_request, "the action takes no input, or no more");
    const Fields params = message.fields();
    params.only({"data", "end"});
    std::string bytes = params.has("data") ? params.bytes("data") : "";
    input_bytes_ += bytes.size();
    if (input_bytes_ > max_input_bytes || ++messages_ > max_messages)
      throw RpcError(Fault::limit_exceeded, "an action takes at most 256 MiB of input");
    const auto run = run_.lock();
    if (!run || run->has_returned()) return;
    run->write_input(std::move(bytes), params.flag("end"),
                     [weak = weak_from_this(), line = result_line(message.id, {})] {
                       if (const auto self = weak.lock()) self->channel_.send(line);
                     });
    expects_input_ = !params.flag("end");
  }

  void keep(Stream stream, std::string_view bytes) {
    std::string& kept = output_.at(static_cast<std::size_t>(stream));
    is_cut_ = is_cut_ || bytes.size() > max_output_bytes - kept.size();
    kept += bytes.substr(0, max_output_bytes - kept.size());
  }

  void finish(const RunResult& result) {
    channel_.send(notification_line("action.finished",
                                    {{"run", result.run},
                                     {"outcome", name_of(result.outcome)},
                                     {"exitCode", result.exit_code},
                                     {"stdout", encode_bytes(output_[0])},
                                     {"stderr", encode_bytes(output_[1])},
                                     {"truncated", is_cut_},
                                     {"notice", result.outcome == Outcome::exited ? "" : result.notice}}));
  }

  void close(const std::optional<RpcError>& fault) {
    const auto self = shared_from_this();
    if (fault) channel_.send(error_line(nullptr, *fault));
    desk_.lines_.remove(self);
    hang_up();
    desk_.waiting_changed_();
  }

  ActionServer& desk_;
  Channel channel_;
  std::weak_ptr<Run> run_;
  std::array<std::string, 2> output_;
  std::size_t input_bytes_ = 0;
  std::size_t messages_ = 0;
  bool was_asked_ = false;
  bool expects_input_ = false;
  bool is_cut_ = false;
};

ActionServer::ActionServer(Broker& broker, std::shared_ptr<Session> session, std::string run,
                           Callback waiting_changed)
    : broker_(broker),
      session_(std::move(session)),
      run_(std::move(run)),
      waiting_changed_(std::move(waiting_changed)) {}

void ActionServer::close() {
  for (const auto& line : std::exchange(lines_, {})) line->hang_up();
}

void ActionServer::accept(Fd socket) {
  if (lines_.size() < max_lines) lines_.push_back(std::make_shared<Line>(*this, std::move(socket)));
}

bool ActionServer::waits_for_a_person() const {
  return std::ranges::any_of(lines_, [](const auto& line) { return line->waits_for_a_person(); });
}

void ActionServer::record_refusal(const std::string& action, const std::string& why) {
  // A command must not be able to flood the ledger.
  constexpr int most_recorded = 100;
  if (++refusals_ > most_recorded) return;
  json::object details =
      to_json(Violation{.kind = Kind::command,
                        .operation = "run",
                        .target = "sbxctl action " + printable(mask_secrets(action).text, 80),
                        .rule = mask_secrets(why).text,
                        .evidence = Evidence::policy});
  details["run"] = run_;
  details["decidedBy"] = "rule";
  broker_.ledger.record(EntryType::refusal, session_->name(), std::move(details));
}

}  // namespace sbx
