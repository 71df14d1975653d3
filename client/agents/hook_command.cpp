// The one hook of all agents. What differs between them is in policy/catalogue/agents.
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/json/parse.hpp>
#include <cctype>
#include <chrono>
#include <csignal>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "client/agents/agent.hpp"
#include "client/agents/agent_setup.hpp"
#include "client/agents/claude_command.hpp"
#include "client/agents/claude_project.hpp"
#include "client/agents/conversation.hpp"
#include "client/agents/file_tools.hpp"
#include "client/agents/shell_prefix.hpp"
#include "client/sbxctl/cli/console.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "client/sbxctl/commands/run_options.hpp"
#include "client/undo/outside_edit.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/places.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/git/repository.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"
#include "protocol/rpc/message.hpp"
#include "protocol/rpc/wall_time.hpp"

namespace sbx::ctl {

namespace {

constexpr double seconds_for_the_daemon = 20;

/// What an agent that does not read standard error is told instead. It is made ahead, for the signal's
/// handler.
std::string late_reply;
int late_status = exit_error;

void block_as_late(int /*signal*/) {
  constexpr std::string_view message =
      "[sbx] The call is blocked, since the daemon or the user did not answer in time; see: sbxctl status\n";
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, message.data(), message.size());
  [[maybe_unused]] const ssize_t replied = ::write(STDOUT_FILENO, late_reply.data(), late_reply.size());
  ::_exit(late_status);
}

void block_after(double seconds) {
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  static_cast<void>(std::signal(SIGALRM, block_as_late));
  ::pthread_sigmask(SIG_UNBLOCK, &alarm, nullptr);
  // Zero would stop the timer.
  const auto microseconds = static_cast<std::int64_t>(std::clamp(seconds, 0.001, 1e6) * 1e6);
  itimerval timer{};
  timer.it_value.tv_sec = microseconds / 1'000'000;
  timer.it_value.tv_usec = static_cast<suseconds_t>(microseconds % 1'000'000);
  check(::setitimer(ITIMER_REAL, &timer, nullptr), "cannot set the hook's time-out");
}

/// Nothing unless it is one JSON object.
std::optional<json::object> object_in(std::string_view text) {
  boost::system::error_code failure;
  json::parse_options options;
  options.max_depth = 256;
  json::value value = json::parse(text, failure, {}, options);
  return value.is_object() ? std::optional(std::move(value.get_object())) : std::nullopt;
}

std::string as_sbx_lines(const std::string& text) {
  std::vector<std::string> lines = split(text, '\n');
  for (std::string& line : lines) line = "[sbx] " + printable(line);
  return join(lines, "\n");
}

/// The form with each `$NAME` replaced. A member for which there is no value is left out.
json::object filled_form(json::object form, const json::object& values) {
  std::vector<json::object*> pending{&form};
  while (!pending.empty()) {
    json::object& object = *pending.back();
    pending.pop_back();
    for (auto* member = object.begin(); member != object.end();) {
      const json::string* name = member->value().if_string();
      if (member->value().is_object()) pending.push_back(&member->value().get_object());
      if (name != nullptr && name->starts_with('$') && !values.contains(*name)) {
        member = object.stable_erase(member);
        continue;
      }
      if (name != nullptr && name->starts_with('$')) member->value() = values.at(*name);
      ++member;
    }
  }
  return form;
}

/// One event of an agent's, under sbx's name for it.
class HookCall {
 public:
  HookCall(const Agent& agent, const Arguments& arguments, std::string event)
      : agent_(agent), arguments_(arguments), event_(std::move(event)) {
    auto message = object_in(read_all(STDIN_FILENO));
    if (!message)
      throw UsageError("standard input must be " + agent.title() +
                       "'s event: one JSON object, in valid Unicode");
    message_ = std::move(*message);
    if (Fields(message_).optional_text("hook_event_name").value_or(their_name()) != their_name())
      throw UsageError("this hook is only for the event " + their_name());
  }

  /// The agent is confined whole, so nothing is decided here.
  void serve_inside() const {
    if (event_ == "before") throw UsageError("--inside needs another --event");
    Client client = Client::connect_to_actions();
    if (event_ == "start") return add_context(Fields(client.call("agent.describe")).text("text"));
    if (event_ == "turn" || event_ == "stop")
      return static_cast<void>(client.call("agent.turn", {{"end", event_ == "stop"}}));
    const std::string error = field("error");
    const std::string notice =
        Fields(client.call("agent.notice", {{"failed", event_ == "failed" || !error.empty()}})).text("text");
    if (notice.empty()) return;
    if (error.empty()) return add_context(as_sbx_lines(notice));
    reply("failure", {{"$text", error + "\n" + as_sbx_lines(notice)}});
  }

  void serve_outside(const std::function<void()>& before_asking) const {
    if (event_ == "start") return begin_conversation();
    if (event_ == "turn")
      return conversation().set(
          "turn", hexadecimal(stable_hash(field("conversation")), 8) + "-" + std::to_string(wall_time_now()));
    if (event_ == "stop") return leave_turn(conversation());
    const std::string name = Fields(message_).text(hooks_.object("fields").text("tool"));
    if (!agent_.fields().has("tools") || !agent_.fields().object("tools").has(name)) return reply("pass", {});
    const Fields tool = agent_.fields().object("tools").object(name);
    const json::object input = input_for(tool);
    const SessionRequest session = session_of();
    const FileCall call{agent_, name, tool, Fields(input), session, places(session)};
    if (event_ != "before") return finish(call);
    if (tool.flag("blocked"))
      throw std::runtime_error(name + " would run outside the sandbox; use " + agent_.fields().text("shell"));
    if (tool.has("command") && (call.input.has(tool.text("command")) || !tool.flag("optional")))
      return confine(input, tool.text("command"), session);
    call.check(before_asking);
    keep(call);
    reply("pass", {});
  }

 private:
  [[nodiscard]] std::string their_name() const {
    return hooks_.has("events") ? hooks_.object("events").optional_text(event_).value_or("") : event_;
  }

  /// Empty if the agent has no such field, or has left it out.
  [[nodiscard]] std::string field(const char* name) const {
    const auto keys = hooks_.object("fields").optional_text(name);
    const json::value* value = keys ? value_at(message_, split(*keys, ' ')) : nullptr;
    return value != nullptr && value->is_string() ? std::string(value->get_string()) : "";
  }

  [[nodiscard]] Conversation conversation() const { return {agent_.name, field("conversation")}; }

  [[nodiscard]] std::string turn() const {
    return hooks_.object("fields").has("turn") ? field("turn") : conversation().get("turn").value_or("");
  }

  void reply(const char* form, json::object values) const {
    values["$event"] = their_name();
    if (hooks_.has(form)) print_json(filled_form(hooks_.object(form).raw(), values));
  }

  void add_context(const std::string& text) const { reply("context", {{"$text", text}}); }

  /// Some versions of Copilot send the input as a string of JSON, and a patch as nothing but its text.
  [[nodiscard]] json::object input_for(const Fields& tool) const {
    const std::string text = field("input");
    if (auto object = object_in(text)) return std::move(*object);
    if (!text.empty() && tool.has("patch")) return {{tool.texts("patch").front(), text}};
    return Fields(message_).object(hooks_.object("fields").text("input")).raw();
  }

  /// Where an agent names its project, the event's `cwd` follows the model, and must not choose the
  /// workspace.
  [[nodiscard]] SessionRequest session_of() const {
    for (const std::string option : {"--workspace", "--policy"}) {
      if (!arguments_.get(option).value_or("/").starts_with('/'))
        throw UsageError(option + " must be an absolute path, since the model chooses the hook's directory");
    }
    SessionRequest session = session_request(arguments_);
    if (session.options.policy_text)
      throw UsageError("--policy must be a file, since every command reads it again");
    const Fields message(message_);
    const auto name = agent_.fields().optional_text("project");
    const std::string project = name ? variable(session.environment, *name) : message.absolute_path("cwd");
    if (!session.options.workspace && !project.starts_with('/'))
      throw UsageError(name.value_or("") + ", which " + agent_.title() +
                       " sets, names no project; set it, or add --workspace");
    if (!session.options.workspace)
      session.options.workspace = default_workspace(host_disk(), real_path(project),
                                                    real_path(find_places(session.environment).home));
    const bool has_directory = !message.optional_text("cwd").value_or("").empty();
    session.directory = has_directory ? tidy_path(message.absolute_path("cwd")) : *session.options.workspace;
    if (project.starts_with('/') && agent_.name == "claude" && event_ != "after" && event_ != "failed")
      guard_project(session, real_path(project));
    return session;
  }

  [[nodiscard]] Environment places(const SessionRequest& session) const {
    // So Claude Code names a project's folder.
    std::string workspace = real_path(session.options.workspace.value_or("/"));
    const auto is_odd = [](char letter) { return std::isalnum(static_cast<unsigned char>(letter)) == 0; };
    std::ranges::replace_if(workspace, is_odd, '-');
    const std::string transcript = Fields(message_).optional_text("transcript_path").value_or("");
    return {
        {"folder", real_path(agent_.folder(session.environment))},
        {"workspace", workspace},
        {"conversation", field("conversation")},
        {"transcripts", transcript.starts_with('/') ? real_path(parent_path(transcript)) : "/dev/null/none"}};
  }

  [[nodiscard]] std::vector<std::string> options_for(const SessionRequest& session) const {
    std::vector<std::string> words;
    for (const auto& [option, value] : {std::pair{"--workspace", session.options.workspace},
                                        {"--session", session.name},
                                        {"--profile", session.options.profile},
                                        {"--policy", session.options.policy_file},
                                        {"--backend", session.options.backend},
                                        {"--turn", turn()}}) {
      if (value && !value->empty()) words.insert(words.end(), {option, *value});
    }
    return words;
  }

  void begin_conversation() const {
    const SessionRequest session = session_of();
    conversation().tidy();
    // For the user's own commands, until a tool is called.
    if (hooks_.has("shellPrefix") && !has_runner(conversation()))
      remember_runner(conversation(), options_for(session));
    add_context(Fields(connect().call("session.describe", to_json(session))).text("description"));
  }

  void confine(json::object input, const std::string& key, const SessionRequest& session) const {
    const std::string text = Fields(input).text(key);
    const std::string prefix =
        variable(session.environment, hooks_.optional_text("shellPrefix").value_or(""));
    if (!prefix.empty() && base_name(prefix) == shell_prefix_name)
      return remember_runner(conversation(), options_for(session));
    std::vector<std::string> runner{child_path(program_directory(), "sbxctl"), "run"};
    append(runner, options_for(session));
    const ClaudeCommand command = agent_.name == "claude" ? confine_command(runner, text)
                                                          : ClaudeCommand{confining_line(runner, text), ""};
    input[key] = command.text;
    json::object values{{"$input", std::move(input)}};
    if (!command.note.empty()) values["$text"] = command.note;
    reply("rewrite", std::move(values));
  }

  void keep(const FileCall& call) const {
    const std::vector<std::string> paths = call.written();
    if (paths.empty()) return;
    SessionRequest session = call.session;
    session.environment["SBX_TURN"] = turn();
    json::object request = to_json(session);
    request["paths"] = encode_bytes(paths);
    const json::object begun = connect(Socket::admin).call("undo.begin", request);
    if (const Fields journal(begun); journal.has("folder"))
      conversation().set(join(paths, "\n"), begin_edit(journal.text("folder"), journal.texts("paths"),
                                                       journal.integer("maxBytes")));
  }

  void finish(const FileCall& call) const {
    const std::string key = join(call.written(), "\n");
    if (const auto begun = conversation().get(key)) {
      conversation().forget(key);
      finish_edit(*begun);
    }
    reply("pass", {});
  }

  const Agent& agent_;
  const Arguments& arguments_;
  Fields hooks_ = agent_.hooks();
  std::string event_;
  json::object message_;
};

/// Most agents block a call when its hook exits 2. Others need to be told.
std::string refusal_for(const Agent& agent, const std::string& reason) {
  if (!agent.hooks().has("refusal")) return "";
  return json_line(filled_form(agent.hooks().object("refusal").raw(), {{"$text", as_sbx_lines(reason)}}));
}

}  // namespace

int serve_hook(const Arguments& arguments) {
  const auto start = std::chrono::steady_clock::now();
  const Agent& agent = agent_named(arguments.values.at("agent"));
  if (arguments.has("--shell") && !agent.hooks().has("shellPrefix"))
    throw UsageError("--shell is only for claude");
  if (arguments.has("--shell")) return run_prefixed(agent, arguments.values.at("--shell"));
  const std::string event = arguments.get("--event").value_or("before");
  if (!contains(std::array{"start", "turn", "before", "after", "failed", "stop"}, event))
    throw UsageError("--event must be start, turn, before, after, failed or stop");
  // After any other event, a 2 would block the user's prompt or make the model go on.
  const bool decides = event == "before";
  if (decides)
    late_reply =
        refusal_for(agent, "The call is blocked, since the daemon or the user did not answer in time");
  late_status = !late_reply.empty() ? 0 : decides ? exit_error : exit_no;
  const double limit = timeout_of(arguments).value_or(hook_seconds);
  block_after(std::min(limit, seconds_for_the_daemon));
  try {
    const HookCall call(agent, arguments, event);
    const auto before_asking = [&] {
      block_after(limit - std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    };
    arguments.has("--inside") ? call.serve_inside() : call.serve_outside(before_asking);
  } catch (const std::exception& error) {
    if (late_status == exit_error) throw;
    decides ? print(refusal_for(agent, error.what())) : tell(printable(error.what()));
    return late_status;
  }
  return 0;
}

}  // namespace sbx::ctl
