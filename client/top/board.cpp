#include "client/top/board.hpp"

#include <algorithm>

#include "policy/path.hpp"
#include "protocol/messages/grant_json.hpp"
#include "protocol/messages/violation_json.hpp"

namespace sbx::ctl {

namespace {

constexpr std::size_t ended_runs_kept = 3;
constexpr std::size_t refusals_kept = 100;

std::string ending_of(const Fields& result) {
  const std::string outcome = result.text("outcome");
  return outcome == "exited" ? "exit " + std::to_string(result.integer("exitCode")) : outcome;
}

}  // namespace

const SessionRow* Board::session(const std::string& name) const {
  const auto found = std::ranges::find(sessions, name, &SessionRow::name);
  return found == sessions.end() ? nullptr : &*found;
}

RunRow* Board::find_run(const std::string& id) {
  for (SessionRow& row : sessions) {
    if (const auto run = std::ranges::find(row.runs, id, &RunRow::id); run != row.runs.end()) return &*run;
  }
  return nullptr;
}

void Board::add_run(const std::string& session, RunRow run) {
  const auto owner = std::ranges::find(sessions, session, &SessionRow::name);
  if (owner == sessions.end() || find_run(run.id) != nullptr) return;
  // Ids count upwards.
  const auto is_older = [&](const RunRow& other) {
    return std::pair(other.id.size(), other.id) < std::pair(run.id.size(), run.id);
  };
  const auto place = std::ranges::find_if(owner->runs, is_older);
  owner->runs.insert(place, std::move(run));
  std::size_t ended = 0;
  for (auto one = owner->runs.begin(); one != owner->runs.end();)
    one = one->has_ended && ++ended > ended_runs_kept ? owner->runs.erase(one) : one + 1;
  std::rotate(sessions.begin(), owner, owner + 1);
}

void Board::add_session(const Fields& session) {
  const std::string name = session.text("name");
  sessions.push_back({name, session.bytes("workspace")});
  for (const Fields& run : session.objects("runs"))
    add_run(name, {run.text("run"), run.bytes("command"), run.text("state")});
}

bool Board::is_settled_by(const RefusalRow& refusal, const Grant& grant) const {
  if (refusal.remedy != grant.permission || grant.span == Span::once) return false;
  const SessionRow* row = session(refusal.session);
  return grant.owner == every_project || grant.owner == refusal.session ||
         (grant.span == Span::always &&
          (row == nullptr || grant.owner == row->workspace || parent_path(grant.owner) == row->workspace));
}

void Board::add_refusal(const Fields& where, const Fields& violation) {
  RefusalRow row{
      "",          where.text("time"), where.text("session"), where.text("run"), read_violation(violation),
      std::nullopt};
  if (where.has("remedy"))
    row.remedy = {where.object("remedy").choice<Right>("operation"), where.object("remedy").bytes("target")};
  row.key = row.session + " " + row.violation.operation + " " +
            (row.remedy ? row.remedy->target : row.violation.target);
  std::erase_if(refusals, [&](const RefusalRow& earlier) { return earlier.key == row.key; });
  if (row.violation.approval == Approval::granted ||
      std::ranges::any_of(silences_, [&](const Grant& grant) { return is_settled_by(row, grant); }))
    return;
  refusals.push_front(std::move(row));
  if (refusals.size() > refusals_kept) refusals.pop_back();
}

void Board::add_grant(const Fields& fields) {
  const Grant grant = read_grant(fields);
  if (fields.optional_text("change").value_or("made") != "made") {
    std::erase_if(silences_, [&](const Grant& silence) { return silence.id == grant.id; });
    return;
  }
  if (grant.is_silent) silences_.push_back(grant);
  if (grant.is_silent || grant.effect == Effect::allow)
    std::erase_if(refusals, [&](const RefusalRow& refusal) { return is_settled_by(refusal, grant); });
}

void Board::add_entry(const Fields& entry) {
  const std::string type = entry.text("type");
  if (type == "refusal") return add_refusal(entry, entry);
  if (type == "run")
    return add_run(entry.text("session"),
                   {entry.text("run"), entry.bytes("command"), ending_of(entry), true});
  RunRow* run = find_run(entry.optional_text("run").value_or(""));
  if (run != nullptr && type == "traffic") run->hosts.insert(entry.bytes("target"));
  if (run != nullptr && type == "credential") run->logins.insert(entry.bytes("source"));
}

void Board::take_event(const Fields& event) {
  const std::string name = event.text("event");
  const std::string owner = event.text("session");
  if (name == "session-opened") sessions.push_front({owner, event.bytes("workspace")});
  if (name == "session-closed")
    std::erase_if(sessions, [&](const SessionRow& row) { return row.name == owner; });
  if (name == "grant") add_grant(event);
  if (name == "violation") add_refusal(event, event.object("violation"));
  if (name == "run-started") add_run(owner, {event.text("run"), event.bytes("command"), "running"});

  RunRow* run = find_run(event.optional_text("run").value_or(""));
  if (run == nullptr) return;
  if (name == "waiting") run->state = "waiting";
  if (name == "resumed") run->state = "running";
  if (name != "run-finished" && name != "job-ended") return;
  const Fields result = name == "job-ended" ? event : event.object("result");
  run->has_ended = !result.has("leftRunning") || result.integer("leftRunning") == 0;
  run->state = run->has_ended ? ending_of(result) : "job";
}

void Board::take_approval(const Fields& event) {
  const std::string name = event.text("event");
  if (name == "ask") question = read_question(event);
  if (name == "ask" || name == "queue") waiting = event.integer("waiting");
  if ((name == "answered" || name == "withdrawn") && question && question->id == event.text("id"))
    question.reset();
}

void Board::take_glimpse(const std::string& run, const Fields& reply) {
  RunRow* row = find_run(run);
  if (row == nullptr) return;
  row->output = reply.bytes("output");
  for (const std::string& host : reply.texts("hosts")) row->hosts.insert(host);
  for (const std::string& login : reply.texts("logins")) row->logins.insert(login);
}

}  // namespace sbx::ctl
