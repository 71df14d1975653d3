#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

constexpr const char* write_note = "echo hi > $OUTSIDE/note";

Words open_child(Sandbox& box, const Words& options = {}) {
  return open_session(box, "child", Words{"--parent", "parent"} + options);
}

TEST_CASE("a child has its parent's policy and grants, also the later ones", "[promise-5]") {
  Sandbox box;
  const Words parent = open_session(box, "parent", box.policy(R"({"filesystem": {"denyWrite": ["kept"]}})"));
  const Json grant = administer(box, Words{"allow", "write", box.outside} + parent);
  const Words child = open_child(box);
  CHECK(box.run("touch free kept", child).refusals() == Words{"write " + box.workspace + "/kept"});
  CHECK(box.run(write_note, child).status == 0);

  Child running = box.start_run("echo ready; read; touch $OUTSIDE/note free", child);
  REQUIRE(running.read_line() == "ready");
  administer(box, {"revoke", grant["id"].text()});
  administer(box, Words{"session", "profile", "read-only"} + parent);
  CHECK(running.finish("\n").refusals() ==
        Words{"write " + box.outside + "/note", "write " + box.workspace + "/free"});
}

TEST_CASE("a child narrows for itself and its own children, and not for its parent", "[promise-2]") {
  Sandbox box;
  box.prepare("mkdir $OUTSIDE/deep");
  const Words parent = open_session(box, "parent");
  administer(box, Words{"allow", "write", box.outside + "/deep"} + parent);
  const Words child =
      open_child(box, box.policy(R"({"filesystem": {"denyWrite": [)" + to_wire(box.outside) + "]}}"));
  const Words grandchild = open_session(box, "grandchild", {"--parent", "child"});
  const std::string text = "touch $OUTSIDE/deep/note";
  CHECK(box.run(text, child).verdict() == "denied");
  CHECK(box.run(text, grandchild).verdict() == "denied");
  CHECK(box.run(text, parent).status == 0);
}

TEST_CASE("a child that would be wider than its parent is not opened", "[promise-5]") {
  Sandbox box;
  open_session(box, "parent", {"--profile", "read-only"});
  for (const Words& options :
       {box.policy(R"({"filesystem": {"allowWrite": ["."]}})"),
        box.policy(R"({"filesystem": {"allowRead": ["~/.ssh"]}})"),
        box.policy(R"({"filesystem": {"sharedTemp": true}})"), box.policy(R"({"extends": "workspace"})"),
        box.policy(R"({"env": {"allow": ["DEPLOY_TOKEN"]}})"),
        box.policy(R"({"approvals": {"reviewer": ["true"]}})"),
        box.policy(R"({"ignoreViolations": {"*": ["/"]}})"), Words{"--profile", "workspace"},
        Words{"--workspace", box.outside}}) {
    CAPTURE(options);
    CHECK(box.ctl(Words{"session", "open", "child", "--parent", "parent"} + options).status == 2);
  }
  CHECK(administer(box, {"session", "list"})["sessions"].size() == 1);
  const Words child = open_child(box);
  CHECK(box.ctl(Words{"request", "profile", "workspace", "--reason", "to edit"} + child).status == 1);
  CHECK(box.run("touch file", child).verdict() == "denied");
}

TEST_CASE("a child's question goes to its parent's approver, and the yes stays with the child",
          "[promise-5]") {
  Sandbox box;
  const Words parent = open_session(box, "parent");
  const Words child = open_child(box);
  Approver user(box, parent);
  Child run = box.start_run(write_note, child);
  CHECK(user.decide("session")["session"].text() == "child");
  CHECK(run.finish().status == 0);
  CHECK(box.ctl(Words{"check", "write", box.outside} + child).status == 0);
  CHECK(box.ctl(Words{"check", "write", box.outside} + parent).status == 1);
}

TEST_CASE("a change to the parent makes the child's question stale", "[promise-5]") {
  Sandbox box;
  const Words parent = open_session(box, "parent");
  Approver user(box);
  Child run = box.start_run(write_note, open_child(box));
  const Json stale = user.question();
  administer(box, Words{"deny", "write", "unrelated"} + parent);
  CHECK(user.withdrawal_of(stale) == "stale-policy");
  user.decide("once");
  CHECK(run.finish().status == 0);
}

TEST_CASE("a child ends with its parent, and a parent outlives its child", "[promise-6]") {
  Sandbox box;
  const Words parent = open_session(box, "parent");
  open_child(box);
  administer(box, {"session", "close", "child"});
  CHECK(box.run("touch $TMPDIR/file", parent).status == 0);

  Child run = box.start_run("echo $$; exec sleep 1000", open_child(box));
  const pid_t process = std::stoi(run.read_line());
  administer(box, {"session", "close", "parent"});
  CHECK_FALSE(is_alive(process));
  CHECK(run.finish().outcome() == "cancelled");
  CHECK(administer(box, {"session", "list"})["sessions"].size() == 0);
  CHECK(box.ctl({"session", "open", "child", "--parent", "parent"}).status == 2);
}

}  // namespace
}  // namespace sbx::test
