// The examples in docs/examples, against a forge on loopback.

#include "tests/support/commands.hpp"
#include "tests/support/site.hpp"

namespace sbx::test {
namespace {

constexpr const char* token = "t0ken-of-the-user";
constexpr const char* push = "git bundle create -q - HEAD | sbxctl action push --value branch=fix";

/// A workspace with two commits, of which the forge's `main` has the first.
struct Forge {
  Forge() : server(start()), address("http://127.0.0.1:" + server.read_line()) {}

  Child start() {
    write_file(box.home + "/.ssh/token", token);
    box.prepare(R"(git config --global user.name u; git config --global user.email u@example.com
                   git init -q --bare $OUTSIDE/app.git
                   echo 1 > file; git add file; git commit -qm one; git push -q $OUTSIDE/app.git HEAD:refs/heads/main
                   echo 2 > file; git commit -qam two)");
    return box.start_bare("exec forge $OUTSIDE ~/.ssh/token");
  }

  /// The token comes from the "variable", from the "file", or from nowhere.
  Words open(const std::string& source) {
    if (source == "variable") box.environment["FORGE_TOKEN"] = token;
    if (source == "file")
      write_file(box.home + "/.netrc", std::string("machine 127.0.0.1 login u password ") + token + "\n");
    const std::string pushing = to_wire(stage().tools + "/push-branch") + "," + to_wire(address + "/app.git");
    const std::string opening =
        to_wire(stage().tools + "/open-pull-request") + "," + to_wire(address + "/api");
    return open_session(
        box, source,
        box.policy(R"({"actions": {
        "push": {"run": [)" +
                   pushing + R"(, "agent/", "{{branch}}"], "values": {"branch": "word"}, "input": true},
        "pull-request": {"run": [)" +
                   opening + R"(, "main", "agent/", "--", "{{branch}}", "{{title}}", "{{body}}"],
                         "values": {"branch": "word", "title": "line", "body": "text"}}}})"));
  }

  std::string pushed() { return box.bare("git -C $OUTSIDE/app.git rev-parse -q --verify agent/fix").out; }
  std::string head() { return box.bare("git rev-parse HEAD").out; }

  void check_hidden(const Finished& call, const Words& session) {
    const std::string look = "env; cat ~/.netrc; grep -rs t0ke'n' . $TMPDIR ~";
    CHECK_THAT(box.bare("env; cat ~/.netrc").out, mentions(token));
    CHECK_THAT(call.out + call.err + box.run(look, session).out + box.ctl({"log", "--json"}).out,
               !mentions(token));
  }

  Sandbox box;
  Child server;
  std::string address;
};

TEST_CASE_METHOD(Forge, "the example pushes a branch with a token that commands never see", "[promise-2]") {
  CHECK(box.run(push, open("nowhere")).status != 0);
  CHECK(pushed().empty());
  const Words session = open(GENERATE("variable", "file"));
  const Finished ran = box.run(push, session);
  CAPTURE(ran.err);
  CHECK(ran.status == 0);
  CHECK(pushed() == head());
  check_hidden(ran, session);
}

TEST_CASE_METHOD(Forge, "the example pushes a bundle of only the new commits, and never by force") {
  const Words session = open("variable");
  CHECK(
      box.run("git bundle create -q - HEAD~..HEAD | sbxctl action push --value branch=fix", session).status ==
      0);
  const std::string first = head();
  CHECK(pushed() == first);
  const Finished ran = box.run(std::string("git commit -q --amend -m other; ") + push, session);
  CHECK(ran.status != 0);
  CHECK_THAT(ran.err, mentions("rejected"));
  CHECK(pushed() == first);
}

TEST_CASE_METHOD(Forge, "the example pushes only a sound bundle, and only under its prefix", "[promise-2]") {
  const Words session = open("variable");
  const auto refusal = [&](const std::string& input, const std::string& branch = "fix") {
    const Finished ran = box.run(input + " | sbxctl action push --value branch=" + branch, session);
    CHECK(ran.status != 0);
    return ran.err;
  };
  CHECK_THAT(refusal("echo gitdir: $PWD/.git"), mentions("is no bundle"));
  CHECK_THAT(refusal("git bundle create -q - --all"), mentions("one ref"));
  CHECK_THAT(refusal("git bundle create -q - HEAD", "../main"), mentions("has no .."));
  CHECK_THAT(refusal("git bundle create -q - HEAD", "a.lock"), mentions("cannot name a branch"));
  box.prepare(R"(tree=$(printf '100644 blob %s\t.git\n' $(git rev-parse HEAD:file) | git mktree)
                 git branch odd $(git commit-tree -m odd $tree))");
  CHECK_THAT(refusal("git bundle create -q - odd"), mentions("malformed object"));
  CHECK(pushed().empty());
  CHECK(box.run(push, session).status == 0);
}

TEST_CASE_METHOD(Forge, "the example obeys no hook or setting of the workspace", "[promise-2]") {
  // Each leaves its mark when a plain git is run there. The user's own configuration includes them too.
  box.environment["URL"] = address + "/app.git";
  box.prepare(R"(mkdir .git/hooks
                 for mark in pre-push fsmonitor ssh; do
                   printf '#!/bin/sh\ntouch $OUTSIDE/%s.ran\n' $mark > .git/hooks/$mark; chmod +x .git/hooks/$mark
                 done
                 git config core.hooksPath $PWD/.git/hooks
                 git config core.fsmonitor $PWD/.git/hooks/fsmonitor
                 git config core.sshCommand $PWD/.git/hooks/ssh
                 git config url.ssh://127.0.0.1/app.git.insteadOf $URL
                 git config --global include.path $PWD/.git/config)");
  const Words session = open("variable");
  const Finished ran = box.run(push, session);
  CAPTURE(ran.err);
  CHECK(pushed() == head());
  CHECK(box.bare("cd $OUTSIDE; ls *.ran").out.empty());
  CHECK(box.bare("{ git status; git push $URL HEAD:refs/heads/plain; git push $OUTSIDE/app.git "
                 "HEAD:refs/heads/plain; } >&2\n"
                 "cd $OUTSIDE; ls *.ran")
            .out == "fsmonitor.ran\npre-push.ran\nssh.ran\n");
}

TEST_CASE_METHOD(Forge, "the example opens a pull request with a token that commands never see",
                 "[promise-2]") {
  if (!has_programs(box, {"curl", "jq"})) return;
  const std::string call =
      R"(sbxctl action pull-request --value branch=fix --value 'title=@"a" $b' --value body=$'- one\n- two')";
  CHECK_THAT(box.run(call, open("nowhere")).err, mentions("HTTP 401: Bad credentials"));
  CHECK_FALSE(exists(box.outside + "/pull.json"));
  const Words session = open(GENERATE("variable", "file"));
  const Finished ran = box.run(call, session);
  CAPTURE(ran.err);
  CHECK(ran.out == "pull/1\n");
  CHECK(Json(read_file(box.outside + "/pull.json")).dump() ==
        R"({"base":"main","head":"agent/fix","title":"@\"a\" $b","body":"- one\n- two"})");
  check_hidden(ran, session);
}

}  // namespace
}  // namespace sbx::test
