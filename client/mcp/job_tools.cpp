// The tools that look at a job, or end it.

#include <algorithm>
#include <memory>

#include "client/mcp/call.hpp"
#include "client/output_search.hpp"
#include "client/sbxctl/cli/console.hpp"
#include "policy/text.hpp"

namespace sbx::mcp {
namespace {

constexpr std::int64_t page_bytes = OutputLimits().bytes;
constexpr std::size_t longest_character = 4;

std::optional<std::int64_t> offset_of(const Call& call) {
  return call.arguments.has("offset") ? std::optional(call.arguments.integer("offset")) : std::nullopt;
}

json::object job_of(Call& call) { return call.session.find_job(call.client, call.arguments.text("run")); }

/// How many of the bytes come before a character that may go on in the next page.
std::size_t whole_characters(std::string_view bytes) {
  for (std::size_t back = 1; back < longest_character && back <= bytes.size(); ++back) {
    const std::string_view end = bytes.substr(bytes.size() - back);
    if (static_cast<unsigned char>(end.front()) >= 0xc0 && !first_character(end).valid)
      return bytes.size() - back;
  }
  return bytes.size();
}

std::string plain_text(std::string_view bytes) {
  EscapeFilter filter;
  std::string filtered;
  filter.add(bytes, filtered);
  filter.finish(filtered);
  std::string text;
  for (std::size_t at = 0; at < filtered.size(); ++at) {
    if (filtered.compare(at, 2, "\r\n") != 0) text += filtered[at] == '\r' ? '\n' : filtered[at];
  }
  return text;
}

void add_page(Call& call, const Fields& job, Answer& answer) {
  const std::int64_t wanted =
      offset_of(call).value_or(std::max<std::int64_t>(job.integer("logEnd") - page_bytes, 0));
  const json::object reply = call.client.call("run.logs", {{"run", job.text("run")}, {"offset", wanted}});
  const Fields page(reply);
  std::string bytes = page.bytes("data");
  const bool has_more = std::ssize(bytes) > page_bytes;
  if (has_more) bytes.resize(page_bytes);
  if (has_more || !page.flag("ended")) bytes.resize(whole_characters(bytes));
  const std::int64_t next = page.integer("offset") + std::ssize(bytes);
  answer.output = plain_text(bytes);
  answer.facts["offset"] = page.integer("offset");
  answer.facts["next"] = next;
  answer.facts["more"] = has_more;
  if (page.integer("dropped") != 0) answer.add_notice(ctl::dropped_mark(page.integer("dropped")));
  if (!offset_of(call) && wanted != 0)
    answer.add_notice("This is the latest output; for earlier output, give read_job an offset.");
  if (has_more)
    answer.add_notice("There is more: call read_job with the offset " + std::to_string(next) + ".");
}

Answer answer_so_far(Call& call, const Fields& job) {
  const std::string run = job.text("run");
  Answer answer;
  answer.notice = run + (job.text("state") == "waiting" ? " waits for the user's answer." : " goes on.");
  answer.facts = {{"run", run}, {"violations", call.session.violations_of(run)}};
  for (const Fields& violation : Fields(answer.facts).objects("violations")) {
    answer.add_notice(printable("Refused so far: " + violation.text("operation") + " " +
                                violation.text("target") + ": " + violation.text("rule")));
  }
  return answer;
}

/// The job's output and state, and its result if it has one.
Answer report(Call& call) {
  const json::object shown = job_of(call);
  const Fields job(shown);
  // Then `run.wait` replies at once.
  const bool has_result = job.text("state") == "ended" || (job.flag("background") && job.has("outcome"));
  Answer answer =
      has_result ? answer_of(read_run_result(
                       Fields(call.client.call("run.wait", {{"run", job.text("run")}})).object("result")))
                 : answer_so_far(call, job);
  answer.facts["state"] = job.text("state") == "job" ? "running" : job.text("state");
  if (job.text("state") == "ended" && Fields(answer.facts).integer("leftRunning") != 0)
    answer.add_notice("What it left running has ended since.");
  add_page(call, job, answer);
  // The job's failure is not this call's.
  answer.failed = false;
  return answer;
}

/// The model gives no expression of its own: compiling one can take all memory, here outside the sandbox.
std::string pattern_for(const std::string& text) {
  constexpr std::size_t longest = 200;
  if (text.empty() || text.size() > longest || text.find_first_of("\r\n") != std::string::npos)
    Fields::fail("until", "must be 1 to 200 bytes of one line");
  std::string pattern;
  for (const char letter : text) {
    if (std::string_view(R"(\^$.|?*+()[{)").find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

void search_log(Call& call, const std::shared_ptr<OutputSearch>& search, std::int64_t offset) {
  call.await("run.logs", {{"run", call.arguments.text("run")}, {"offset", offset}, {"follow", true}},
             [&call, search](const Fields& page) {
               const auto line = search->add(page.bytes("data"));
               if (!line && !page.flag("ended")) return search_log(call, search, page.integer("next"));
               Answer answer = report(call);
               answer.facts["matched"] = line.has_value();
               answer.failed = !line;
               answer.add_notice(line ? "It has printed: " + printable(*line, 400)
                                      : "It has ended without printing that text.");
               call.answer = std::move(answer);
             });
}

void give_up(Call& call) {
  Answer answer = report(call);
  answer.facts["timedOut"] = true;
  answer.add_notice("The time to wait is up.");
  call.answer = std::move(answer);
}

}  // namespace

void read_job(Call& call) { call.answer = report(call); }

void wait_job(Call& call) {
  constexpr double usual_seconds = 30;
  const std::chrono::duration<double> patience(call.arguments.seconds("timeout").value_or(usual_seconds));
  const std::int64_t offset = offset_of(call).value_or(0);
  const std::string run = Fields(job_of(call)).text("run");
  call.status = "waiting for " + run;
  call.deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(patience);
  call.on_deadline = [&call] { give_up(call); };
  if (const auto text = call.arguments.optional_text("until"))
    return search_log(call, std::make_shared<OutputSearch>(pattern_for(*text)), offset);
  call.await("run.wait", {{"run", run}}, [&call](const Fields& reply) {
    Answer answer = report(call);
    answer.failed = reply.object("result").integer("exitCode") != 0;
    call.answer = std::move(answer);
  });
}

void stop_job(Call& call) {
  const std::string run = Fields(job_of(call)).text("run");
  call.status = "ending " + run;
  call.on_message = [&call, id = call.client.send("run.cancel", {{"run", run}})](const Message& message) {
    if (message.id != id) return;
    if (message.error && message.error->fault() != Fault::unknown_run) throw RpcError(*message.error);
    Answer answer = report(call);
    answer.facts["wasRunning"] = !message.error;
    call.answer = std::move(answer);
  };
}

}  // namespace sbx::mcp
