#include <algorithm>
#include <iterator>

#include "client/sbxctl/cli/console.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/cli/session_view.hpp"
#include "client/sbxctl/cli/text_width.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "client/sbxctl/terminal/user_terminal.hpp"
#include "platform/posix/process.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/wall_time.hpp"

namespace sbx::ctl {
namespace {

constexpr std::size_t most_refusals = 50;

/// One table of the screen.
struct Part {
  Rows rows;          ///< The heading first.
  std::size_t total;  ///< With those that the daemon did not list.
  const char* see;    ///< The command that shows the rest.
  std::optional<std::size_t> state{};
  bool may_be_more = false;
  std::size_t lines = 0;  ///< Its share of the screen, below the heading.
};

/// Those of the last hour, the newest first. Null if the ledger is out of reach, which must not hide the
/// rest.
json::value recent_refusals() {
  try {
    auto client = Client::connect_if_running(Socket::admin, current_environment());
    if (!client) return nullptr;
    json::array refusals;
    for_each_entry(*client, {{"type", "refusal"}, {"since", "1h"}, {"last", most_refusals}},
                   [&](const Fields& entry) { refusals.push_back(entry.raw()); });
    std::reverse(refusals.begin(), refusals.end());
    if (refusals.size() > most_refusals) refusals.resize(most_refusals);
    return refusals;
  } catch (const std::exception&) {
    return nullptr;
  }
}

std::string rough_duration(std::int64_t seconds) {
  for (const auto& [length, unit] : {std::pair{86400, " d"}, {3600, " h"}, {60, " min"}}) {
    if (seconds / length >= 2) return std::to_string(seconds / length) + unit;
  }
  return std::to_string(std::max<std::int64_t>(seconds, 0)) + " s";
}

std::string act_of(const Fields& fields) {
  return fields.text("operation") + " " + printable(fields.bytes("target"), 100);
}

Part questions_of(const Fields& status) {
  Rows rows{{"QUESTION", "SESSION", "RUN", "WANTS TO"}};
  for (const Fields& question : status.objects("waiting"))
    rows.push_back({question.text("id"), question.text("session"), question.text("run"), act_of(question)});
  return {rows, static_cast<std::size_t>(status.integer("questions")), "sbxctl approve"};
}

Part refusals_of(const Fields& status) {
  Rows rows{{"REFUSED", "SESSION", "RUN", "TRIED TO"}};
  const WallTime now = wall_time_now();
  for (const Fields& refusal : status.objects("refusals")) {
    const WallTime time = parse_time(refusal.text("time"), now).value_or(now);
    rows.push_back({rough_duration((now - time) / 1000) + " ago", refusal.text("session"),
                    refusal.optional_text("run").value_or(""), act_of(refusal)});
  }
  return {.rows = rows,
          .total = rows.size() - 1,
          .see = "sbxctl log --type refusal",
          .may_be_more = rows.size() > most_refusals};
}

std::vector<Part> parts_of(const Fields& status) {
  // Those that run something come first.
  std::vector<Fields> sessions;
  for (const bool idle : {false, true}) {
    std::ranges::copy_if(status.objects("sessions"), std::back_inserter(sessions),
                         [&](const Fields& session) { return session.objects("runs").empty() == idle; });
  }
  const Rows runs = run_rows(sessions);
  std::vector<Part> parts{{session_rows(sessions), sessions.size(), "sbxctl session list"},
                          {runs, runs.size() - 1, "sbxctl ps", 2},
                          questions_of(status),
                          refusals_of(status)};
  std::erase_if(parts, [](const Part& part) { return part.total == 0; });
  return parts;
}

/// Deals the lines out in turn, so that a long table cannot push another off the screen.
void share_out(std::vector<Part>& parts, std::size_t lines) {
  // Each takes a blank line and its heading, and on the smallest screen a row and the count of the rest.
  lines = std::max(lines, 4 * parts.size()) - 2 * parts.size();
  for (bool wanted = true; wanted;) {
    wanted = false;
    for (Part& part : parts) {
      if (lines == 0 || part.lines == part.total + (part.may_be_more ? 1 : 0)) continue;
      ++part.lines;
      --lines;
      wanted = true;
    }
  }
}

void print_part(Part part, std::size_t columns) {
  constexpr std::size_t widest_name = 28;
  const bool is_whole = part.lines >= part.total && part.rows.size() > part.total && !part.may_be_more;
  part.rows.resize(std::min(part.rows.size(), part.lines + (is_whole ? 1 : 0)));
  for (auto& row : part.rows) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i) row[i] = cut_to_width(printable(row[i]), widest_name);
  }
  print("\n");
  print_table(part.rows, {.heading = true, .state = part.state, .columns = columns});
  if (is_whole) return;
  print_line(std::string(part.may_be_more ? "and at least " : "and ") +
             std::to_string(part.total + 1 - part.rows.size()) + " more; see: " + part.see);
}

std::vector<std::pair<std::string, Tone>> headlines_of(const Fields& status) {
  const auto count = [&](const char* key, const char* noun) {
    return counted(static_cast<std::uint64_t>(status.integer(key)), noun);
  };
  std::vector<std::pair<std::string, Tone>> lines{
      {"sbxd " + status.text("version") + (status.flag("activated") ? " as a service" : "") +
           (status.flag("limits") ? " with limits" : "") + ", process " +
           std::to_string(status.integer("pid")) + ", up " + rough_duration(status.integer("uptime")) +
           ", sockets in " + status.text("runtimeDirectory"),
       Tone::plain}};
  if (status.flag("outdated") || status.text("version") != SBX_VERSION)
    lines.emplace_back("The daemon is older than its programs. To replace it: sbxctl shutdown --when-idle",
                       Tone::notable);
  if (status.integer("approvers") == 0) {
    lines.emplace_back("No approver is attached. To be asked here: sbxctl top, or sbxctl approve",
                       Tone::plain);
  } else {
    lines.emplace_back(
        count("approvers", "approver") + " attached, " + count("questions", "question") + " waiting.",
        status.integer("questions") == 0 ? Tone::plain : Tone::notable);
  }
  if (!status.text("ledgerProblem").empty()) lines.emplace_back(status.text("ledgerProblem"), Tone::bad);
  if (!status.has("refusals")) lines.emplace_back("The refusals cannot be read; see: sbxctl log", Tone::bad);
  if (status.objects("sessions").empty()) lines.emplace_back("No session is open.", Tone::plain);
  return lines;
}

void print_status(const Fields& status) {
  if (!status.flag("running"))
    return print_line("The daemon is not running. The first command that needs it starts it.");
  const bool is_terminal = ::isatty(STDOUT_FILENO) == 1;
  const TerminalSize size = is_terminal ? terminal_size() : TerminalSize{};
  const std::size_t columns = is_terminal ? size.columns : SIZE_MAX;
  std::size_t used = 1;  // The shell's prompt.
  for (const auto& [line, tone] : headlines_of(status)) {
    print_line(line, tone);
    used += 1 + (width_of(printable(line)) - 1) / columns;
  }
  std::vector<Part> parts = parts_of(status);
  share_out(parts, std::max<std::size_t>(size.rows, used) - used);
  for (Part& part : parts) print_part(std::move(part), columns);
}

}  // namespace

int show_status(const Arguments& arguments) {
  auto client = Client::connect_if_running(Socket::broker, current_environment());
  json::object status = client ? client->call("daemon.status") : json::object{{"running", false}};
  if (client) status["refusals"] = recent_refusals();
  present(arguments, status, print_status);
  return client ? 0 : exit_no;
}

}  // namespace sbx::ctl
