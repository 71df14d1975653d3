#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

constexpr const char* write_note = "echo hi > $OUTSIDE/note";

Words policy_naming(Sandbox& box, const std::string& reviewer) {
  return box.policy(R"({"filesystem": {"denyRead": ["secret"]}, "approvals": {"reviewer": [)" +
                    to_wire(reviewer) + "]}}");
}

/// Options for a session whose reviewer keeps its question in ~/asked, and then runs the shell text.
Words reviewed_by(Sandbox& box, const std::string& text) {
  write_file(box.home + "/reviewer", "#!/bin/sh\ncat > ~/asked\n" + text + "\n");
  box.prepare("chmod +x ~/reviewer");
  return Words{"--session", "app"} + policy_naming(box, box.home + "/reviewer");
}

TEST_CASE("a reviewer's yes is a once grant for the target alone", "[promise-5]") {
  Sandbox box;
  const Words session =
      reviewed_by(box, "grep -q '/note\",\"grant' ~/asked && echo approve || echo escalate");
  CHECK(box.run(write_note, session).verdict() == "clean");
  const Json question(read_file(box.home + "/asked"));
  CHECK(question["session"].text() == "app");
  CHECK(question["grant"].text() == box.outside + "/note");
  CHECK(grants(box).empty());
  CHECK(column(ledger(box, {"--type", "question"}), "decidedBy") == Words{"reviewer"});

  const Finished ran = box.run("touch $OUTSIDE/note $OUTSIDE/beside", session);
  CHECK(ran.refusals() == Words{"write " + box.outside + "/beside"});
  CHECK(approvals(ran) == Words{"no-approver"});
}

TEST_CASE("whatever is not a reviewer's plain yes goes to the person", "[promise-5]") {
  const std::string text =
      GENERATE("echo escalate", "true", "echo approve; exit 1", "echo approve; kill -KILL $$",
               "echo approved", "echo I approve", "echo approve; echo escalate", "head -c 5000 /dev/zero");
  CAPTURE(text);
  Sandbox box;
  Approver user(box);
  Child run = box.start_run(write_note, reviewed_by(box, text));
  const Json question = user.question();
  CHECK(exists(box.home + "/asked"));
  CHECK_FALSE(exists(box.outside + "/note"));
  CHECK(user.answer(question, "once") == "answered");
  CHECK(run.finish().status == 0);
}

TEST_CASE("a silent reviewer is ended, and the person is asked", "[promise-5][promise-6]") {
  Sandbox box;
  Approver user(box);
  Child run = box.start_run(write_note, reviewed_by(box, "echo $$ > ~/pid; exec sleep 1000"));
  user.decide("deny");
  CHECK(approvals(run.finish()) == Words{"refused"});
  CHECK(eventually([&] { return !is_alive(std::stoi(read_file(box.home + "/pid"))); }));
}

TEST_CASE("a reviewer never decides about credentials or code that runs later", "[promise-5]") {
  const std::string text = GENERATE("cat ~/.ssh/id", "echo >> ~/.ssh/id", "echo > .git/hooks/pre-commit",
                                    "echo >> ~/.bashrc", "echo > .envrc");
  CAPTURE(text);
  Sandbox box;
  box.prepare("mkdir ~/.ssh .git/hooks; touch ~/.ssh/id");
  Approver user(box);
  Child run = box.start_run(text, reviewed_by(box, "echo approve"));
  const Json question = user.question();
  CHECK(question["guarded"].flag());
  CHECK(user.answer(question, "once", question["retry"].flag()) == "answered");
  CHECK(run.finish().status == 0);
  CHECK_FALSE(exists(box.home + "/asked"));
}

TEST_CASE("a reviewer allows a retry, unless the policy has changed since the attempt", "[promise-5]") {
  Sandbox box;
  box.prepare("echo text > secret");
  const Words session = reviewed_by(box, "echo approve");
  Child run = box.start_run("echo ready; until [ -e go ]; do sleep 0.05; done; cat secret", session);
  REQUIRE(run.read_line() == "ready");
  administer(box, {"policy", "reload"});
  box.prepare("touch go");
  CHECK(approvals(run.finish()) == Words{"no-approver"});
  CHECK_FALSE(exists(box.home + "/asked"));
  CHECK(box.run("cat secret", session).out == "text\n");
}

TEST_CASE("a reviewer that commands could rewrite is refused", "[promise-1][promise-5]") {
  Sandbox box;
  const Words session = reviewed_by(box, "echo approve");
  box.prepare("cp ~/reviewer own; ln -s $PWD/own ~/inwards; ln -s ~/reviewer outwards");
  for (const std::string& reviewer :
       {box.workspace + "/own", box.home + "/inwards", box.workspace + "/outwards"}) {
    CAPTURE(reviewer);
    const Finished ran = box.run(write_note, policy_naming(box, reviewer));
    CHECK(ran.status == 125);
    CHECK_THAT(ran.err, mentions("approvals.reviewer") && mentions("could rewrite"));
  }
  CHECK(box.run(write_note, session).status == 0);
}

TEST_CASE("no grant makes the reviewer writable", "[promise-5]") {
  Sandbox box;
  const Words session = reviewed_by(box, "echo approve");
  box.run("true", session);
  administer(box, {"allow", "write", box.home, "--session", "app"});
  const Finished ran = box.run("touch ~/note ~/reviewer", session);
  CHECK(ran.refusals() == Words{"write " + box.home + "/reviewer"});
  CHECK(approvals(ran) == Words{"never"});
}

TEST_CASE("the example reviewer approves writes below ~/scratch and nothing else") {
  Sandbox box;
  if (box.bare("command -v jq").status != 0) return skip("the example reviewer needs jq");
  box.prepare("mkdir ~/scratch ~/scratch-not; touch ~/scratch/old");
  const Words options = policy_naming(box, stage().tools + "/example-reviewer");
  const Finished ran = box.run("touch ~/scratch/new ~/scratch-not/new; rm ~/scratch/old", options);
  CHECK(ran.refusals() ==
        Words{"write " + box.home + "/scratch-not/new", "delete " + box.home + "/scratch/old"});
  CHECK(exists(box.home + "/scratch/new"));
}

TEST_CASE("a reviewer hears of 1,000 targets in a run", "[.long][stated-limits]") {
  Sandbox box;
  const Finished ran =
      box.run("for n in {1..1001}; do echo $n | tee $OUTSIDE/$n; done", reviewed_by(box, "echo approve"));
  CHECK(ran.refusals() == Words{"write " + box.outside + "/1001"});
  CHECK(exists(box.outside + "/1000"));
}

}  // namespace
}  // namespace sbx::test
