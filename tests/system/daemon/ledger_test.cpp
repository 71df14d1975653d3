#include <sys/resource.h>

#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

constexpr const char* write_note = "echo hi > $OUTSIDE/note";

std::string ledger_file(const Sandbox& box) { return box.home + "/.local/state/sbx/ledger.db"; }

void stop_daemon(Sandbox& box) {
  const pid_t daemon = box.daemon();
  administer(box, {"shutdown"});
  REQUIRE(eventually([&] { return !is_alive(daemon); }));
}

/// Returns the file's new content.
std::string damage_ledger(Sandbox& box) {
  stop_daemon(box);
  std::string junk(8192, 'x');
  write_file(ledger_file(box), junk);
  return junk;
}

/// To the daemon, a limit of nothing on the size of files is a full disk.
void set_disk_full(pid_t daemon, bool full) {
  rlimit limit{};
  REQUIRE(::prlimit(daemon, RLIMIT_FSIZE, nullptr, &limit) == 0);
  limit.rlim_cur = full ? 0 : limit.rlim_max;
  REQUIRE(::prlimit(daemon, RLIMIT_FSIZE, &limit, nullptr) == 0);
}

TEST_CASE("the ledger has each run, refusal, question and grant, with who decided") {
  Sandbox box;
  Approver user(box);
  Child run = box.start_run("touch $OUTSIDE/note ~/note ~/.local/state/sbx/note", {"--session", "app"});
  const Json question = user.decide("session");
  user.decide("deny");
  const Finished ran = run.finish();
  administer(box, {"revoke", grants(box).at(0)["id"].text()});
  stop_daemon(box);

  const Json entry = ledger(box, {"--type", "run"}).at(0);
  CHECK(entry["run"].text() == ran.result["run"].text());
  CHECK(entry["session"].text() == "app");
  CHECK(entry["command"].text() == question["command"].text());
  CHECK(entry["exitCode"].integer() == 1);
  CHECK(entry.has("durationMs"));
  const auto questions = ledger(box, {"--type", "question"});
  CHECK(column(questions, "answer") == Words{"session", "deny"});
  CHECK(column(questions, "decidedBy") == Words{"person", "person"});
  CHECK(questions.at(0).has("durationMs"));
  CHECK(column(ledger(box, {"--type", "refusal"}), "decidedBy") == Words{"person", "rule"});
  CHECK(column(ledger(box, {"--type", "grant"}), "change") == Words{"made", "revoked"});
  CHECK_THAT(box.ctl({"log"}).out, mentions("deny, by person after"));
}

TEST_CASE("the ledger is the user's alone, whatever the umask", "[promise-2]") {
  Sandbox box;
  box.prepare("umask 0; sbxctl run true; sbxctl log");
  CHECK(box.bare("stat -c %a " + ledger_file(box) + "* | sort -u").out == "600\n");
}

TEST_CASE("the log filters by session, run, verdict and time") {
  Sandbox box;
  const std::string first = box.run("true", {"--session", "one"}).result["run"].text();
  const std::string second = box.run(write_note, {"--session", "one"}).result["run"].text();
  const std::string third = box.run("false", {"--session", "two"}).result["run"].text();
  const auto runs = [&](const Words& filters) {
    return column(ledger(box, Words{"--type", "run"} + filters), "run");
  };
  CHECK(runs({}) == Words{first, second, third});
  CHECK(runs({"--session", "one"}) == Words{first, second});
  CHECK(runs({"--verdict", "clean"}) == Words{first, third});
  CHECK(runs({"--verdict", "clean", "--session", "two"}) == Words{third});
  CHECK(runs({"--limit", "2"}) == Words{second, third});
  CHECK(column(ledger(box, {"--run", second}), "type") == Words{"refusal", "run"});
  const std::string middle = ledger(box, {"--run", second}).at(1)["time"].text();
  CHECK(runs({"--since", middle}) == Words{second, third});
  CHECK(runs({"--until", middle}) == Words{first, second});
  CHECK(runs({"--since", "1h"}).size() == 3);
  CHECK(runs({"--until", "1h"}).empty());
  for (const char* option : {"--verdict", "--type", "--since", "--limit"})
    CHECK(box.ctl({"log", option, "junk"}).status == 2);
}

TEST_CASE("the log follows, and gives each entry once") {
  Sandbox box;
  box.run(": old");
  Child log = box.start_ctl({"log", "--follow", "--json", "--type", "run"});
  CHECK(Json(log.read_line())["command"].text() == ": old");
  for (const std::string text : {": new", ": newer \xff"}) {
    box.run(text);
    CHECK(Json(log.read_line())["command"].text() == text);
  }
}

TEST_CASE("a run that the daemon's death cut short is logged as lost, and its id is not used again",
          "[promise-4]") {
  Sandbox box;
  Child run = box.start_run("echo ready; read");
  REQUIRE(run.read_line() == "ready");
  // Reading the log waits until all that came before is stored.
  CHECK(ledger(box, {"--type", "run"}).empty());
  kill_daemon(box);
  const std::string lost = run.finish().result["run"].text();
  CHECK(box.run("true").result["run"].text() != lost);
  const auto entries = ledger(box, {"--run", lost});
  CHECK(column(entries, "outcome") == Words{"lost"});
  CHECK(column(entries, "verdict") == Words{"unknown"});
}

TEST_CASE("a damaged ledger is reported and put aside, and runs are recorded in a new one", "[promise-4]") {
  Sandbox box;
  const std::string junk = damage_ledger(box);
  const Finished ran = box.run("true");
  CHECK(ran.status == 0);
  CHECK_THAT(ran.err, mentions(ledger_file(box) + ".damaged-"));
  CHECK(column(ledger(box, {"--type", "run"}), "run") == Words{ran.result["run"].text()});
  CHECK((box.bare("cat " + ledger_file(box) + ".damaged-*[0-9]").out == junk));
  administer(box, {"allow", "write", box.outside, "--always"});
  stop_daemon(box);
  CHECK(box.run(write_note).err.empty());
}

TEST_CASE("a ledger from a newer version is refused, untouched") {
  Sandbox box;
  administer(box, {"allow", "write", box.outside, "--always"});
  stop_daemon(box);
  std::string bytes = read_file(ledger_file(box));
  constexpr std::size_t user_version = 60;  // Four bytes in SQLite's header, the highest first.
  bytes.at(user_version + 2) = 1;
  write_file(ledger_file(box), bytes);
  const Finished log = box.ctl({"log"});
  CHECK(log.status == 2);
  CHECK_THAT(log.err, mentions("newer"));
  CHECK(box.run(write_note).status == 125);
  CHECK((read_file(ledger_file(box)) == bytes));
}

TEST_CASE("nothing runs while saved denials cannot be read", "[promise-1]") {
  Sandbox box;
  administer(box, {"deny", "write", "kept", "--always"});
  const std::string junk = damage_ledger(box);
  const Finished ran = box.run("touch kept");
  CHECK(ran.status == 125);
  CHECK_THAT(ran.err, mentions("saved denials"));
  CHECK_FALSE(exists(box.workspace + "/kept"));
  CHECK(read_file(ledger_file(box)) == junk);
  box.prepare("mv " + ledger_file(box) + " ~/kept");
  CHECK(box.run("touch kept").status == 0);
}

TEST_CASE("on a full disk no grant or revocation is claimed that was not stored", "[promise-5][no-tsan]") {
  Sandbox box;
  const Words session = open_session(box, "app");
  const Words allow = Words{"allow", "write", box.outside, "--always"} + session;
  set_disk_full(box.daemon(), true);
  const Finished failed = box.ctl(allow);
  CHECK(failed.status == 2);
  CHECK_THAT(failed.err, mentions(ledger_file(box)));
  CHECK(grants(box).empty());
  CHECK(box.run(write_note, session).verdict() == "denied");
  CHECK_THAT(box.ctl({"log"}).err, mentions("not being recorded"));

  set_disk_full(box.daemon(), false);
  const std::string id = administer(box, allow)["id"].text();
  set_disk_full(box.daemon(), true);
  CHECK(box.ctl({"revoke", id}).status == 2);
  kill_daemon(box);
  CHECK(column(grants(box), "id") == Words{id});
}

TEST_CASE("an always that cannot be stored grants nothing, and the question comes again", "[promise-5]") {
  Sandbox box;
  Approver user(box);
  Child run = box.start_run(write_note);
  const Json question = user.question();
  set_disk_full(box.daemon(), true);
  CHECK(user.answer(question, "always") == "ledger-unavailable");
  CHECK(user.withdrawal_of(question) == "not-granted");
  CHECK(grants(box).empty());
  CHECK_FALSE(exists(box.outside + "/note"));
  user.decide("session");
  CHECK(run.finish().status == 0);
}

}  // namespace
}  // namespace sbx::test
