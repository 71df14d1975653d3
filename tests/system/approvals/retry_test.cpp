#include <csignal>

#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

/// A session in which reads are refused by a deny rule, and so are asked about after the failure.
struct WithSecrets {
  WithSecrets() { box.prepare("mkdir secrets; echo one > secrets/one; echo two > secrets/two"); }

  /// Each attempt first leaves a mark.
  Child start(const std::string& text) { return box.start_run("printf x >> attempts; " + text, session); }
  [[nodiscard]] std::size_t attempts() const { return read_file(box.workspace + "/attempts").size(); }

  Sandbox box;
  Words session = open_session(box, "app", box.policy(R"({"filesystem": {"denyRead": ["secrets"]}})"));
  Approver user{box};
};

TEST_CASE_METHOD(WithSecrets, "allow and retry runs the command a second time", "[promise-5]") {
  const std::string choice = GENERATE("once", "session");
  Child run = start("cat secrets/one");
  const Json question = user.decide(choice, true);
  CHECK(question["when"].text() == "after-failure");
  CHECK(question["grant"].text() == box.workspace + "/secrets/one");
  const Finished ran = run.finish();
  CHECK(ran.out == "one\n");
  CHECK(ran.status == 0);
  CHECK(ran.result["attempts"].integer() == 2);
  CHECK(attempts() == 2);
  CHECK_THAT(ran.err, mentions("The second attempt succeeded"));
  CHECK(box.ctl(Words{"check", "read", "secrets/one"} + session).status == (choice == "once" ? 1 : 0));
  CHECK(box.ctl(Words{"check", "read", "secrets/two"} + session).status == 1);
  CHECK(box.ctl(Words{"check", "write", "secrets/one"} + session).status == 1);
}

TEST_CASE_METHOD(WithSecrets, "a yes without a retry lets the agent adapt") {
  Child run = start("cat secrets/one");
  user.decide("session");
  const Finished ran = run.finish();
  CHECK(ran.status == 1);
  CHECK(attempts() == 1);
  CHECK(approvals(ran) == Words{"granted"});
  CHECK_THAT(ran.err, mentions("running the command again may work"));
  CHECK(box.run("cat secrets/one", session).out == "one\n");
}

TEST_CASE_METHOD(WithSecrets, "a no after a failure leaves the failure as it was", "[promise-5]") {
  Child run = start("cat secrets/one || exit 7");
  const Json question = user.question();
  CHECK(user.answer(question, "deny", true) == "invalid-choice");
  CHECK(user.answer(question, "deny") == "answered");
  const Finished ran = run.finish();
  CHECK(ran.status == 7);
  CHECK(ran.out.empty());
  CHECK(attempts() == 1);
  CHECK(approvals(ran) == Words{"refused"});
}

TEST_CASE_METHOD(WithSecrets, "a command that succeeds despite a refused read raises no question") {
  const Finished ran = start("cat secrets/one; true").finish();
  CHECK(approvals(ran) == Words{"not-asked"});
  CHECK_THAT(ran.err, mentions("the user was not asked"));
  CHECK(user.has_no_news());
}

TEST_CASE_METHOD(WithSecrets, "no retry is offered once input has been consumed") {
  Child run = start("read; cat secrets/one");
  run.write_line("gone");
  const Json question = user.question();
  CHECK_FALSE(question["retry"].flag());
  CHECK(user.answer(question, "session", true) == "invalid-choice");
  CHECK(user.answer(question, "once") == "invalid-choice");
  CHECK(user.answer(question, "session") == "answered");
  CHECK(run.finish().status == 1);
  CHECK(attempts() == 1);
}

TEST_CASE_METHOD(WithSecrets, "input that the first attempt left unread reaches the second") {
  Child run = start("cat secrets/one && cat");
  run.write_line("early");
  user.decide("once", true);
  CHECK(run.finish("late\n").out == "one\nearly\nlate\n");
}

TEST_CASE_METHOD(WithSecrets, "there is no third attempt", "[promise-5]") {
  Child run = start("cat secrets/one && cat secrets/two");
  user.decide("once", true);
  const Finished ran = run.finish();
  CHECK(ran.out == "one\n");
  CHECK(ran.refusals() == Words{"read " + box.workspace + "/secrets/two"});
  CHECK(attempts() == 2);
  CHECK_THAT(ran.err, mentions("failed too") && mentions("There is no third") && !mentions("unrelated"));
  CHECK(user.has_no_news());
}

TEST_CASE_METHOD(WithSecrets, "the notice says when the second failure looks unrelated", "[promise-4]") {
  Child run = start("cat secrets/one && exit 9");
  user.decide("once", true);
  const Finished ran = run.finish();
  CHECK(ran.status == 9);
  CHECK(ran.verdict() == "clean");
  CHECK_THAT(ran.err, mentions("failed too, with status 9") && mentions("looks unrelated"));
}

TEST_CASE_METHOD(WithSecrets, "the time-out also holds for the retry") {
  Child run = box.start_run("cat secrets/one && sleep 1000", session + Words{"--timeout", "5"});
  user.decide("once", true);
  const Finished ran = run.finish();
  CHECK(ran.outcome() == "timed-out");
  CHECK(ran.result["attempts"].integer() == 2);
}

TEST_CASE_METHOD(WithSecrets, "what the first attempt left running is gone before the second",
                 "[promise-6]") {
  Child run = start(R"(if [ -e job ]; then [ -e /proc/$(< job) ] || echo gone
                       else sleep 1000 > /dev/null 2>&1 & echo $! > job; fi; cat secrets/one)");
  user.decide("once", true);
  CHECK(run.finish().out == "gone\none\n");
}

TEST_CASE_METHOD(WithSecrets, "Ctrl-C ends the wait after a failure") {
  Child run = start("cat secrets/one");
  const Json question = user.question();
  run.signal(SIGINT);
  CHECK(user.withdrawal_of(question) == "cancelled");
  CHECK(approvals(run.finish()) == Words{"withdrawn"});
  CHECK(attempts() == 1);
}

TEST_CASE_METHOD(WithSecrets, "a stale answer starts no retry", "[promise-5]") {
  Child run = start("cat secrets/one");
  const Json stale = user.question();
  administer(box, Words{"policy", "reload"} + session);
  CHECK(user.withdrawal_of(stale) == "stale-policy");
  const Json fresh = user.question();
  CHECK(user.answer(stale, "once", true) == "stale-policy");
  CHECK(attempts() == 1);
  CHECK(user.answer(fresh, "once", true) == "answered");
  CHECK(run.finish().out == "one\n");
}

TEST_CASE_METHOD(WithSecrets, "a change between the answer and the retry stops the retry", "[promise-5]") {
  // The retry waits for the first attempt's job, which holds on until it is told or killed.
  Child run = start(R"(trap '' TERM; { until [ -e go ]; do sleep 0.05; done; } > /dev/null 2>&1 &
                       cat secrets/one)");
  const Json question = user.question();
  Wire admin = box.connect("admin");
  admin.call("approver.attach");
  // In one write, so that the daemon takes the change before the job can have gone.
  admin.send(
      R"({"jsonrpc":"2.0","id":"yes","method":"approver.answer","params":{"choice":"once","retry":true,"id":)" +
      question["id"].dump() + "}}\n" +
      R"({"jsonrpc":"2.0","id":"change","method":"grant.add","params":{"session":"app","cwd":"/",)"
      R"("effect":"deny","operation":"write","target":)" +
      to_wire(box.outside) + "}}\n");
  user.next("answered");
  box.prepare("touch go");
  const Finished ran = run.finish();
  CHECK(attempts() == 1);
  CHECK(approvals(ran) == Words{"stale-policy"});
  CHECK_THAT(ran.err, mentions("the policy changed before it began"));
  CHECK(column(ledger(box, {"--type", "grant", "--run", question["run"].text()}), "change") ==
        Words{"made", "stale"});
}

}  // namespace
}  // namespace sbx::test
