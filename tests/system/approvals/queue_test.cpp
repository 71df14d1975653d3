#include <csignal>

#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

/// Returns once the run's question is in the queue.
Child start_held(Sandbox& box, const std::string& session, const std::string& folder = "shared") {
  box.prepare("mkdir -p $OUTSIDE/" + folder);
  Child run = box.start_run("touch $OUTSIDE/" + folder + "/$$", {"--session", session});
  await_waiting(run);
  return run;
}

TEST_CASE("equal questions share one answer") {
  const std::string choice = GENERATE("deny", "once", "session");
  Sandbox box;
  Approver user(box);
  Child first = start_held(box, "app");
  Child second = start_held(box, "app");
  user.decide(choice);
  CHECK(first.finish().status == (choice == "deny" ? 1 : 0));
  CHECK(second.finish().status == (choice == "deny" ? 1 : 0));
  CHECK(user.has_no_news());
}

TEST_CASE("a shared question stays while one run still waits on it") {
  Sandbox box;
  Approver user(box);
  Child first = start_held(box, "app");
  Child second = start_held(box, "app");
  first.signal(SIGTERM);
  CHECK(first.finish().status != 0);
  user.decide("once");
  CHECK(second.finish().status == 0);
}

TEST_CASE("sessions are asked about one at a time, and share no answer", "[promise-5]") {
  Sandbox box;
  Approver user(box);
  Child first = start_held(box, "one");
  Child second = start_held(box, "two");
  const Json question = user.question();
  CHECK(question["session"].text() == "one");
  CHECK(user.has_no_news());
  CHECK(user.answer(question, "session") == "answered");
  CHECK(user.decide("deny")["session"].text() == "two");
  CHECK(first.finish().status == 0);
  CHECK(second.finish().status == 1);
}

TEST_CASE("a session with many questions, or with children, cannot starve another") {
  const bool children = GENERATE(false, true);
  Sandbox box;
  Approver user(box);
  open_session(box, "busy");
  std::vector<Child> runs;
  for (const std::string name : {"a", "b", "c"}) {
    if (children) open_session(box, name, {"--parent", "busy"});
    runs.push_back(start_held(box, children ? name : "busy", name));
  }
  runs.push_back(start_held(box, "quiet", "q"));
  for (const std::string folder : {"a", "q", "b", "c"})
    CHECK(user.decide("once")["grant"].text() == box.outside + "/" + folder);
  for (Child& run : runs) CHECK(run.finish().status == 0);
}

TEST_CASE("of two approvers the first to answer decides", "[promise-5]") {
  Sandbox box;
  Approver first(box);
  Child run = start_held(box, "app");
  Approver late(box);
  const Json question = late.question();
  CHECK(first.decide("deny")["id"].text() == question["id"].text());
  CHECK(late.next("answered")["id"].text() == question["id"].text());
  CHECK(late.answer(question, "always") == "question-closed");
  CHECK(run.finish().status == 1);
  CHECK(grants(box).empty());
}

TEST_CASE("an approver that dies loses no question while another is attached") {
  Sandbox box;
  Approver dying(box);
  Approver staying(box);
  Child first = start_held(box, "one");
  Child second = start_held(box, "two");
  dying.question();
  dying.process.signal(SIGKILL);
  dying.process.finish();
  staying.decide("once");
  staying.decide("once");
  CHECK(first.finish().status == 0);
  CHECK(second.finish().status == 0);
}

TEST_CASE("when the last approver dies, every answer is no", "[promise-5]") {
  Sandbox box;
  Approver user(box);
  Child shown = start_held(box, "one");
  Child queued = start_held(box, "two");
  user.process.signal(SIGKILL);
  CHECK(approvals(shown.finish()) == Words{"no-approver"});
  CHECK(approvals(queued.finish()) == Words{"no-approver"});
}

TEST_CASE("an approver for one session is not asked about another", "[promise-5]") {
  Sandbox box;
  Approver user(box, {"--session", "mine"});
  CHECK(approvals(box.run("touch $OUTSIDE/note", {"--session", "other"})) == Words{"no-approver"});
  Child run = start_held(box, "mine");
  user.decide("once");
  CHECK(run.finish().status == 0);
}

TEST_CASE("a mistaken answer gets an error, grants nothing and leaves the question open", "[promise-5]") {
  Sandbox box;
  Approver user(box);
  Child run = start_held(box, "app");
  const Json question = user.question();
  const std::string start = R"({"id":)" + question["id"].dump();
  CHECK(user.fault_of("yes") == "parse-error");
  CHECK(user.fault_of("[1]") == "parse-error");
  CHECK(user.fault_of(start + R"(,"choice":"always")") == "parse-error");
  CHECK(user.fault_of(std::string(200000, 'x')) == "limit-exceeded");
  CHECK(user.fault_of(R"({"id":"a999999","choice":"always"})") == "unknown-question");
  CHECK(user.fault_of(R"({"choice":"always"})") == "invalid-params");
  CHECK(user.fault_of(start + "}") == "invalid-params");
  CHECK(user.fault_of(start + R"(,"choice":true})") == "invalid-params");
  CHECK(user.fault_of(start + R"(,"choice":"always","grant":"/"})") == "invalid-params");
  CHECK(user.answer(question, "yes") == "invalid-choice");
  CHECK(user.answer(question, "session", true) == "invalid-choice");
  CHECK(grants(box).empty());
  CHECK(user.answer(question, "once") == "answered");
  CHECK(run.finish().status == 0);
}

TEST_CASE("a question that has not been shown cannot be answered", "[promise-5]") {
  Sandbox box;
  Approver user(box);
  Wire events = box.connect();
  Child shown = start_held(box, "one");
  open_session(box, "two");
  events.call("events.subscribe", R"({"session":"two"})");
  Child queued = start_held(box, "two");
  Json event = events.await("event");
  while (event["event"].text() != "waiting") event = events.await("event");
  const Json first = user.question();
  CHECK(user.fault_of(R"({"choice":"session","id":)" + event["question"].dump() + "}") == "unknown-question");
  CHECK(user.answer(first, "deny") == "answered");
  CHECK(user.decide("once")["id"].text() == event["question"].text());
  CHECK(queued.finish().status == 0);
}

TEST_CASE("the agents' socket refuses every administering method", "[promise-5]") {
  Sandbox box;
  const Words session = open_session(box, "app");
  const Json denial = administer(box, Words{"deny", "write", "kept"} + session);
  Approver user(box);
  Child run = start_held(box, "app");
  const Json question = user.question();
  const std::vector<std::pair<std::string, std::string>> calls{
      {"approver.attach", "{}"},
      {"approver.answer", R"({"choice":"once","id":)" + question["id"].dump() + "}"},
      {"grant.add", R"({"session":"app","cwd":"/","effect":"allow","operation":"write","target":)" +
                        to_wire(box.outside) + "}"},
      {"grant.list", "{}"},
      {"grant.revoke", R"({"id":)" + denial["id"].dump() + "}"},
      {"policy.reload", "{}"},
      {"session.setProfile", R"({"session":"app","profile":"read-only"})"},
      {"ledger.read", "{}"}};
  Wire agent = box.connect("broker");
  for (const auto& [method, params] : calls) {
    CAPTURE(method);
    CHECK(agent.fault_of(method, params) == "forbidden");
  }
  CHECK(administer(box, {"session", "show", "app"})["policy"].text() == question["policy"].text());
  CHECK(user.has_no_news());
  Wire admin = box.connect("admin");
  for (const auto& [method, params] : calls) {
    CAPTURE(method);
    CHECK(admin.fault_of(method, params) == "none");
  }
}

TEST_CASE("an agent asks ahead for a path, with its reason", "[promise-5]") {
  Sandbox box;
  const Words session = open_session(box, "app");
  const Words request = Words{"request", "write", box.outside, "--reason", "to keep notes"} + session;
  const Finished alone = box.ctl(request);
  CHECK(alone.status == 1);
  CHECK_THAT(alone.out, mentions("no approver"));

  Approver user(box);
  for (const std::string choice : {"deny", "session"}) {
    Child asking = box.start_ctl(request);
    const Json question = user.question();
    CHECK(question["when"].text() == "before-run");
    CHECK(question["reason"].text() == "to keep notes");
    CHECK(question["grant"].text() == box.outside);
    CHECK(user.answer(question, "once") == "invalid-choice");
    CHECK(user.answer(question, choice) == "answered");
    CHECK(asking.finish().status == (choice == "deny" ? 1 : 0));
    CHECK(box.ctl(Words{"check", "write", box.outside} + session).status == (choice == "deny" ? 1 : 0));
  }
  CHECK(box.ctl(request).status == 0);
  CHECK_THAT(box.ctl({"request", "write", box.home + "/.config/sbx", "--reason", "why not"}).out,
             mentions("never"));
  CHECK(user.has_no_news());
}

TEST_CASE("an agent asks ahead for another profile", "[promise-5]") {
  Sandbox box;
  const Words session = open_session(box, "app", {"--profile", "read-only"});
  Approver user(box);
  for (const std::string choice : {"deny", "session"}) {
    Child asking = box.start_ctl(Words{"request", "profile", "workspace", "--reason", "to edit"} + session);
    CHECK(user.decide(choice)["kind"].text() == "profile");
    CHECK(asking.finish().status == (choice == "deny" ? 1 : 0));
    CHECK(box.ctl(Words{"check", "write", "file"} + session).status == (choice == "deny" ? 1 : 0));
  }
  CHECK(box.ctl(Words{"request", "profile", "absent", "--reason", "to edit"} + session).status == 2);
}

TEST_CASE("a request is withdrawn when the agent gives up") {
  Sandbox box;
  Approver user(box);
  Child asking = box.start_ctl({"request", "write", box.outside, "--reason", "to keep notes"});
  const Json question = user.question();
  asking.signal(SIGKILL);
  CHECK(user.withdrawal_of(question) == "cancelled");
}

}  // namespace
}  // namespace sbx::test
