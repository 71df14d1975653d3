#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

struct WatchingWrites {
  WatchingWrites() {
    box.prepare(
        "mkdir ~/.ssh ~/notes; echo key > ~/.ssh/id_rsa; echo plain > ~/plain; echo note > ~/notes/one");
  }

  Words open(const std::string& more = "") {
    return open_session(box, "app", box.policy(R"({"observe": "writes")" + more + "}"));
  }

  Sandbox box;
};

TEST_CASE_METHOD(WatchingWrites, "unwatched reads work, and the verdict is not clean", "[promise-4]") {
  const std::string text = "cat ~/plain ~/notes/one; ls ~; echo made > file; cat file /dev/null";
  const Finished watched = box.run(text);
  CHECK(watched.verdict() == "clean");
  const Finished ran = box.run(text, open());
  CHECK(ran.status == 0);
  CHECK(ran.out == watched.out);
  CHECK(ran.err.empty());
  CHECK(ran.verdict() == "unknown");
}

TEST_CASE_METHOD(WatchingWrites, "an unwatched read is refused all the same, and guessed",
                 "[promise-2][promise-4]") {
  const Words session = open();
  const Finished ran = box.run("cat ~/.ssh/id_rsa", session);
  CHECK(ran.out.empty());
  CHECK(ran.verdict() == "unknown");
  CHECK(ran.refusals() == Words{"read " + box.home + "/.ssh/id_rsa"});
  CHECK(ran.result["violations"][0]["evidence"].text() == "output");
  CHECK_THAT(box.run("cat ~/.ssh/id_rsa 2> /dev/null", session).result["notice"].text(),
             mentions("reads are not watched"));
  CHECK(box.run("echo > ~/new; cat ~/.ssh/id_rsa", session).refusals() ==
        Words{"write " + box.home + "/new", "read " + box.home + "/.ssh/id_rsa"});
  administer(box, Words{"allow", "read", box.home + "/.ssh/id_rsa"} + session);
  CHECK(box.run("cat ~/.ssh/id_rsa", session).out == "key\n");
}

TEST_CASE_METHOD(WatchingWrites, "every open that can change a file is still watched", "[promise-2]") {
  const std::string call =
      GENERATE("os.open(HOME + '/plain', O_WRONLY)", "os.open(HOME + '/plain', O_RDWR)",
               "os.open(HOME + '/plain', O_RDONLY | O_TRUNC)", "os.open(HOME + '/new', O_RDONLY | O_CREAT)",
               "os.open(HOME, O_RDWR | O_TMPFILE)", "os.listdir(HOME + '/.ssh')");
  CAPTURE(call);
  CHECK(check_refused(box, call, "EACCES", open()).verdict() == "denied");
}

TEST_CASE_METHOD(WatchingWrites, "reads are watched anyway where the wall is not exact", "[promise-2]") {
  box.prepare("echo secret > .env");
  const Words session = open(R"(, "filesystem": {"denyRead": [".env"]})");
  CHECK(check_refused(box, "open('.env')", "EACCES", session).verdict() == "denied");
  CHECK(box.run("cat ~/plain", session).verdict() == "unknown");
}

TEST_CASE_METHOD(WatchingWrites, "taking a read away ends a command whose reads are unwatched",
                 "[promise-5]") {
  const Words session = open();
  Child run = box.start_run("echo ready; while read; do cat ~/notes/one; done", session);
  CHECK(run.read_line() == "ready");
  // An editor's save must not make other changes fatal.
  box.prepare("echo saved > ~/draft; mv ~/draft ~/plain");
  CHECK(administer(box, Words{"allow", "write", box.outside} + session)["endedRuns"].size() == 0);
  CHECK(administer(box, Words{"deny", "write", "data"} + session)["endedRuns"].size() == 0);
  run.write_line("");
  CHECK(run.read_line() == "note");
  CHECK(administer(box, Words{"deny", "read", box.home + "/notes"} + session)["endedRuns"].size() == 1);
  CHECK(run.finish().outcome() == "cancelled");
}

TEST_CASE_METHOD(WatchingWrites, "what is new beside a denied path is read from the next run on") {
  const Words session = open();
  const Finished first =
      box.run("mkdir -p ~/.cargo/git && echo cached > ~/.cargo/git/one && cat ~/.cargo/git/one", session);
  CHECK(first.status == 1);
  CHECK_THAT(first.err, mentions("from the next run on"));
  CHECK(box.run("cat ~/.cargo/git/one", session).out == "cached\n");
}

TEST_CASE_METHOD(WatchingWrites, "a command with unwatched reads can reopen its terminal") {
  CHECK(box.run(": < /dev/stdin && : < $(tty) && : < /dev/tty", open() + Words{"--tty"}).status == 0);
}

TEST_CASE_METHOD(WatchingWrites, "neither an untrusted project nor a child turns watching off",
                 "[promise-5]") {
  write_file(box.workspace + "/.sbx/policy.json", R"({"observe": "writes"})");
  const Words parent = open_session(box, "parent");
  CHECK(box.run("true", parent).verdict() == "clean");
  const Words child{"--session", "child", "--parent", "parent"};
  CHECK(box.run("true", child + box.policy(R"({"observe": "writes"})")).status == 125);
  CHECK(box.ctl({"trust", "--yes"}).status == 0);
  CHECK(box.run("true", parent).verdict() == "unknown");
  CHECK(box.run("true", child + box.policy(R"({"observe": "all"})")).verdict() == "clean");
}

}  // namespace
}  // namespace sbx::test
