#include <algorithm>
#include <chrono>
#include <utility>
#include "client/output_search.hpp"
#include "client/sbxctl/cli/console.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "client/sbxctl/commands/run_options.hpp"
#include "client/sbxctl/terminal/relay.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/process.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx::ctl {
namespace {

using Clock = std::chrono::steady_clock;
using Deadline = std::optional<Clock::time_point>;

/// Throws if the run is unknown, stale or another session's.
json::object find_job(Client& client, const Arguments& arguments) {
  json::object job = client.call("run.show", {{"run", encode_bytes(arguments.values.at("run"))},
                                              {"currentPolicy", arguments.has("--current-policy")}});
  const std::string session = Fields(job).text("session");
  if (arguments.get("--session").value_or(session) != session)
    throw UsageError(Fields(job).text("run") + " is a run of the session " + session);
  return job;
}

/// Nothing if the deadline comes first.
std::optional<json::object> call_until(Client& client, std::string_view method, json::object params,
                                       Deadline deadline) {
  const std::int64_t id = client.send(method, std::move(params));
  for (;; client.fill()) {
    while (auto message = client.buffered()) {
      if (message->id == id && message->error) throw RpcError(*message->error);
      if (message->id == id) return std::move(message->body);
    }
    for (bool has_come = false; deadline && !has_come;) {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline - Clock::now()).count();
      if (left <= 0) return std::nullopt;
      has_come =
          await_readable({client.fd()}, static_cast<int>(std::min<std::int64_t>(left, 60'000))).front();
    }
  }
}

std::int64_t offset_of(const Arguments& arguments) {
  const auto offset = parse_number<std::int64_t>(arguments.get("--offset").value_or("0"));
  if (!offset || *offset < 0) throw UsageError("--offset takes a number of bytes");
  return *offset;
}

int report_end(const Arguments& arguments, const Fields& reply) {
  const RunResult result = read_run_result(reply.object("result"));
  present(arguments, reply.object("result").raw(), [&](const Fields&) {
    if (result.noteworthy) tell(result.notice);
  });
  return result.exit_code;
}

/// The daemon no longer knows the run, but the ledger may have its status.
int report_past_end(const Arguments& arguments, const RpcError& why_unknown) {
  std::optional<json::object> last;
  Client client = connect(Socket::admin);
  for_each_entry(client, {{"type", "run"}, {"run", encode_bytes(arguments.values.at("run"))}},
                 [&](const Fields& entry) { last = entry.raw(); });
  if (!last) throw why_unknown;
  present(arguments, *last, [&](const Fields&) { tell(why_unknown.what()); });
  return Fields(*last).small_integer("exitCode");
}

int give_up(const Arguments& arguments, const std::string& run) {
  present(arguments, {{"run", run}, {"timedOut", true}},
          [&](const Fields&) { tell("The time is up, and " + run + " goes on."); });
  return exit_status::timed_out;
}

int wait_for_output(Client& client, const Arguments& arguments, const std::string& run, Deadline deadline) {
  std::optional<OutputSearch> search;
  try {
    search.emplace(arguments.values.at("--until"));
  } catch (const std::invalid_argument& error) {
    throw UsageError(std::string("--until takes an extended regular expression: ") + error.what());
  }
  const std::string unmatched = run + " has ended, and its output never matched; see: sbxctl logs " + run;
  for (std::int64_t offset = offset_of(arguments);;) {
    const auto reply =
        call_until(client, "run.logs", {{"run", run}, {"offset", offset}, {"follow", true}}, deadline);
    if (!reply) return give_up(arguments, run);
    const Fields page(*reply);
    offset = page.integer("next");
    const auto line = search->add(page.bytes("data") + (page.flag("ended") ? "\n" : ""));
    if (!line && !page.flag("ended")) continue;
    present(arguments,
            {{"run", run}, {"matched", line.has_value()}, {"line", line.value_or("")}, {"next", offset}},
            [&](const Fields&) { line ? print_line(*line) : tell(unmatched); });
    return line ? 0 : exit_no;
  }
}

std::string state_text(const Fields& run) {
  if (run.text("state") == "ended" && run.has("outcome"))
    return run.text("outcome") + " " + std::to_string(run.integer("exitCode"));
  return run.text("state") + (run.flag("terminal") ? ", tty" : "") + (run.flag("stale") ? ", stale" : "");
}

void print_jobs(const Fields& listing) {
  std::vector<std::vector<std::string>> rows{{"RUN", "SESSION", "STATE", "STARTED", "COMMAND"}};
  for (const Fields& run : listing.objects("runs"))
    rows.push_back({run.text("run"), run.text("session"), state_text(run),
                    run.text("started").substr(0, 19) + "Z", printable(run.text("command"), 100)});
  rows.size() == 1 ? print_line("Nothing is running.") : print_table(rows, {.heading = true, .state = 2});
}

char detach_key_of(const std::string& name) {
  constexpr unsigned control_bits = 0x1f;
  const std::string key = lower_case(name);
  if (key.size() != 6 || !key.starts_with("ctrl-") || key.back() < '\\' || key.back() > 'z' ||
      key.back() == '`')
    throw UsageError("--detach-key takes a key such as ctrl-] or ctrl-q");
  return static_cast<char>(static_cast<unsigned>(key.back()) & control_bits);
}

/// As plain text: an old escape could ask the terminal something, whose answer the job would take as typed.
std::string recent_screen(Client& client, const Fields& job) {
  constexpr std::int64_t recent = 16'384;
  const std::int64_t start = std::max<std::int64_t>(job.integer("logEnd") - recent, 0);
  const json::object page = client.call("run.logs", {{"run", job.text("run")}, {"offset", start}});
  const std::int64_t size = std::max<std::int64_t>(job.integer("logEnd") - Fields(page).integer("offset"), 0);
  std::string text;
  EscapeFilter().add(Fields(page).bytes("data").substr(0, static_cast<std::size_t>(size)), text);
  return job.text("modes") + text.substr(start == 0 ? 0 : text.find('\n') + 1);
}

}  // namespace

int list_jobs(const Arguments& arguments) {
  json::object params = given_options(arguments, {"session"});
  params["ended"] = arguments.has("--all");
  auto client = Client::connect_if_running(Socket::broker, current_environment());
  present(arguments, client ? client->call("run.list", params) : json::object{{"runs", json::array()}},
          print_jobs);
  return 0;
}

int show_logs(const Arguments& arguments) {
  Client client = connect();
  const json::object shown = find_job(client, arguments);
  const Fields job(shown);
  if (!job.flag("background") && job.integer("logEnd") == 0)
    tell("Only what " + job.text("run") + " prints after it has returned to its own client is kept.");
  const bool follow = arguments.has("--follow");
  const bool is_on_screen = ::isatty(STDOUT_FILENO) == 1;
  EscapeFilter filter;
  bool is_within_line = false;
  for (std::int64_t offset = offset_of(arguments);;) {
    const json::object reply =
        client.call("run.logs", {{"run", job.text("run")}, {"offset", offset}, {"follow", follow}});
    present(arguments, reply, [&](const Fields& page) {
      if (page.integer("dropped") != 0)
        print((is_within_line ? "\n[sbx] " : "[sbx] ") + dropped_mark(page.integer("dropped")) + "\n");
      std::string text = page.bytes("data");
      if (is_on_screen) filter.add(std::exchange(text, {}), text);
      print(text);
      if (!text.empty()) is_within_line = text.back() != '\n';
    });
    offset = Fields(reply).integer("next");
    if (follow ? Fields(reply).flag("ended") : offset >= job.integer("logEnd")) return 0;
  }
}

int wait_for_job(const Arguments& arguments) {
  if (arguments.has("--offset") && !arguments.has("--until"))
    throw UsageError("--offset is only for --until");
  Deadline deadline;
  if (const auto seconds = timeout_of(arguments))
    deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(
                                  std::chrono::duration<double>(std::min(*seconds, 1e9)));
  Client client = connect();
  const std::string& run = arguments.values.at("run");
  try {
    find_job(client, arguments);
  } catch (const RpcError& error) {
    if (arguments.has("--until") || arguments.has("--current-policy")) throw;
    return report_past_end(arguments, error);
  }
  if (arguments.has("--until")) return wait_for_output(client, arguments, run, deadline);
  const auto reply = call_until(client, "run.wait", {{"run", run}}, deadline);
  return reply ? report_end(arguments, Fields(*reply)) : give_up(arguments, run);
}

int kill_job(const Arguments& arguments) {
  const auto signal = arguments.has("--signal") ? signal_named(arguments.values.at("--signal")) : 0;
  if (!signal) throw UsageError("--signal takes a name such as HUP, or a number from 1 to 64");
  Client client = connect();
  const json::object job = find_job(client, arguments);
  const std::string run = Fields(job).text("run");
  bool reached = Fields(job).text("state") != "ended";
  try {
    if (reached)
      *signal != 0 ? client.call("run.signal", {{"run", run}, {"signal", *signal}})
                   : client.call("run.cancel", {{"run", run}});
  } catch (const RpcError& error) {
    if (error.fault() != Fault::unknown_run) throw;
    reached = false;
  }
  present(arguments, {{"run", run}, {"wasRunning", reached}}, [&](const Fields&) {
    print_line(reached ? (*signal != 0 ? "Signalled " : "Ended ") + run + "."
                       : "The command of " + run + " had already ended.");
  });
  return reached || *signal == 0 ? 0 : exit_no;
}

int attach(const Arguments& arguments) {
  const std::string key = arguments.get("--detach-key").value_or("Ctrl-]");
  const char detach_key = detach_key_of(key);
  Client client = connect();
  const json::object shown = find_job(client, arguments);
  const Fields job(shown);
  const std::string run = job.text("run");
  if (!job.flag("terminal") || !job.flag("background"))
    throw UsageError(run +
                     " is no terminal job, as --background --tty starts one; follow its output with: sbxctl "
                     "logs --follow " +
                     run);
  if (::isatty(STDIN_FILENO) != 1 || ::isatty(STDOUT_FILENO) != 1)
    throw UsageError("attach needs a terminal; without one, use: sbxctl logs --follow " + run);
  tell("Attached to " + run + ". " + key + " detaches.");
  const auto result =
      Relay(client, {run, job.text("session"), recent_screen(client, job), job.integer("logEnd"), detach_key})
          .finish();
  if (!result) {
    // The terminal may have gone.
    [[maybe_unused]] const ssize_t written = ::write(STDOUT_FILENO, "\n", 1);
    tell("Detached. " + run + " goes on.");
    return 0;
  }
  if (result->noteworthy) tell(result->notice);
  return result->exit_code;
}

}  // namespace sbx::ctl
