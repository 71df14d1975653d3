#include "tests/support/approver.hpp"

#include <csignal>
#include <sstream>
#include <stdexcept>

#include "platform/posix/system_error.hpp"

namespace sbx::test {

Approver::Approver(Sandbox& box, const Words& options)
    : process(box.start_ctl(Words{"approve", "--json"} + options)) {
  next("ready");
}

Json Approver::next(const std::string& event) {
  Json message(process.read_line());
  if (message["event"].text() != event)
    throw std::runtime_error("expected the event " + event + ", not " + message.dump());
  return message;
}

std::string Approver::answer(const Json& question, const std::string& choice, bool retry) {
  process.write_line(R"({"id":)" + question["id"].dump() + R"(,"choice":)" + to_wire(choice) +
                     (retry ? R"(,"retry":true})" : "}"));
  const Json reply(process.read_line());
  if (reply["id"].dump() != question["id"].dump())
    throw std::runtime_error("expected the answer's result, not " + reply.dump());
  return reply[reply.has("error") ? "error" : "event"].text();
}

Json Approver::decide(const std::string& choice, bool retry) {
  Json asked = question();
  if (const std::string result = answer(asked, choice, retry); result != "answered")
    throw std::runtime_error("the answer got " + result + " for " + asked.dump());
  return asked;
}

std::string Approver::fault_of(const std::string& line) {
  process.write_line(line);
  return next("error")["error"].text();
}

std::string Approver::withdrawal_of(const Json& question) {
  const Json message = next("withdrawn");
  if (message["id"].text() != question["id"].text())
    throw std::runtime_error("another question was withdrawn: " + message.dump());
  return message["reason"].text();
}

bool Approver::has_no_news() {
  process.write_line(R"({"id":"none","choice":"deny"})");
  return Json(process.read_line())["id"].dump() == R"("none")";
}

std::string await_waiting(Child& run) {
  for (;;) {
    if (std::string line = run.read_error_line(); line.starts_with("[sbx] Waiting for")) return line;
  }
}

Words approvals(const Finished& ran) { return column(ran.result["violations"].items(), "approval"); }

std::vector<Json> ledger(Sandbox& box, const Words& filters) {
  const Finished log = box.ctl(Words{"log", "--json"} + filters);
  if (log.status != 0) throw std::runtime_error("sbxctl log failed: " + log.err);
  std::vector<Json> entries;
  std::istringstream lines(log.out);
  for (std::string line; std::getline(lines, line);) entries.emplace_back(line);
  return entries;
}

Words column(const std::vector<Json>& objects, const std::string& key) {
  Words values;
  for (const Json& object : objects) values.push_back(object[key].text());
  return values;
}

std::vector<Json> grants(Sandbox& box) { return administer(box, {"grants"})["grants"].items(); }

Json administer(Sandbox& box, const Words& words) {
  const Finished done = box.ctl(words + Words{"--json"});
  if (done.status != 0) throw std::runtime_error("sbxctl " + words.at(0) + " failed: " + done.out + done.err);
  return done.json();
}

Words open_session(Sandbox& box, const std::string& name, const Words& options) {
  administer(box, Words{"session", "open", name} + options);
  return {"--session", name};
}

void kill_daemon(Sandbox& box) { kill_daemon(box.daemon()); }

void kill_daemon(pid_t daemon) {
  check(::kill(daemon, SIGKILL), "kill");
  if (!eventually([&] { return !is_alive(daemon); })) throw std::runtime_error("the daemon does not die");
}

}  // namespace sbx::test
