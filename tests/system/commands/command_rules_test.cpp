#include "tests/support/commands.hpp"

namespace sbx::test {
namespace {

TEST_CASE("each mode judges strings and argument vectors alike", "[promise-1]") {
  // For a command that an allow rule, no rule, an ask rule and a deny rule matches.
  const auto [mode, expected] = GENERATE(table<std::string, Words>({
      {"raw", {"ran", "ran", "no-approver", "never"}},
      {"gated", {"ran", "not-asked", "no-approver", "never"}},
      {"escalate", {"ran", "no-approver", "no-approver", "never"}},
      {"off", {"never", "never", "never", "never"}},
  }));
  Sandbox box;
  const Words session = open_with_commands(
      box, R"("allow": ["touch allowed", "touch asked", "touch denied"], "ask": ["touch asked"],
              "deny": ["touch denied"], "mode": )" +
               to_wire(mode));
  const Words files{"allowed", "unnamed", "asked", "denied"};
  for (std::size_t i = 0; i < files.size(); ++i) {
    for (const Words& command : {Words{"-c", "touch " + files[i]}, Words{"--", "touch", files[i]}}) {
      CAPTURE(mode, command);
      const Finished ran = box.start_run_words(session + command).finish();
      CHECK(exists(box.workspace + "/" + files[i]) == (expected[i] == "ran"));
      if (expected[i] != "ran") check_withheld(ran, expected[i], "touch " + files[i]);
      box.prepare("rm -f " + files[i]);
    }
  }
}

TEST_CASE("one refused part keeps the whole string from starting, and is named with its rule",
          "[promise-4]") {
  Sandbox box;
  const Words session = open_with_commands(box, R"("deny": ["rm -r *"])");
  for (const std::string part :
       {"rm -r old", "true | (r'm' -r old)", "echo $(rm -r old)", "A=1 env nohup rm -r old",
        "bash -c 'timeout 60 rm -r old'", "cat <<E\n$(rm -r old)\nE"}) {
    CAPTURE(part);
    box.prepare("rm -f began; mkdir -p old");
    const Finished ran = box.run("touch began; " + part, session);
    check_withheld(ran, "never", R"(the deny rule "rm -r *")");
    const Json violation = ran.result["violations"][0];
    CHECK(violation["kind"].text() == "command");
    CHECK(violation["operation"].text() == "run");
    CHECK(violation["evidence"].text() == "policy");
    CHECK_THAT(violation["target"].text(), mentions("-r old") && !mentions("began"));
    CHECK_FALSE(exists(box.workspace + "/began"));
    CHECK(box.run("touch began; " + part).status == 0);
    CHECK_FALSE(exists(box.workspace + "/old"));
  }
}

TEST_CASE("what cannot be known before it runs is not allowed", "[promise-1]") {
  Sandbox box;
  box.prepare("cp /bin/echo .");
  const Words session = open_with_commands(box, R"("mode": "gated", "allow": ["echo *"])");
  CHECK(box.run("A=1 echo hi", session).out == "hi\n");
  for (const std::string text :
       {"P=echo; eval $P hi", "P=echo; $P hi", "PATH=. echo hi", "LD_PRELOAD= echo hi", "./echo hi"}) {
    CAPTURE(text);
    check_withheld(box.run(text, session), "not-asked");
    CHECK(box.run(text).out == "hi\n");
  }
}

TEST_CASE("an allowed command is still confined", "[promise-2]") {
  Sandbox box;
  check_refused(box, "open(OUTSIDE + '/new', 'w')", "EACCES",
                open_with_commands(box, R"("mode": "gated", "allow": ["act *"])"));
}

TEST_CASE("a refusal points to a declared command, and to a grant that works", "[promise-4]") {
  Sandbox box;
  const Words session =
      open_with_commands(box, R"("mode": "gated", "declared": {"stamp": "touch {{files}}"})");
  const Finished ran = box.run("touch 'a b'", session);
  check_withheld(ran, "not-asked", "--declared stamp --value files=");
  CHECK(column(ledger(box, {"--type", "refusal"}), "target") == Words{"touch 'a b'"});
  CHECK(column(ledger(box, {"--type", "run"}), "outcome") == Words{"refused"});
  box.prepare(ran.result["violations"][0]["suggestion"].text());
  CHECK(box.run("touch 'a b'", session).status == 0);
  check_withheld(box.run("touch 'a b' c", session), "not-asked");
}

TEST_CASE("check command explains, and runs nothing") {
  Sandbox box;
  const Words session =
      open_with_commands(box, R"("mode": "gated", "allow": ["touch *"], "ask": ["git push *"],
                                                   "deny": ["rm *"], "declared": {"build": "make all"})");
  const auto check = [&](const std::string& text, const Words& options = {}) {
    return box.ctl(Words{"check", "command", text} + session + options);
  };
  CHECK(check("touch made").status == 0);
  CHECK_FALSE(exists(box.workspace + "/made"));
  CHECK_THAT(check("git push").out, mentions("asked") && mentions(R"(the ask rule "git push *")"));
  CHECK_THAT(check("make all").out, mentions("no allow rule") && mentions("--declared build"));
  const Finished refused = check("touch made && rm made", {"--json"});
  CHECK(refused.status == 1);
  CHECK(refused.json()["decision"].text() == "deny");
  CHECK(refused.json()["part"].text() == "rm made");
  CHECK(column(refused.json()["parts"].items(), "decision") == Words{"allow", "deny"});
  CHECK_THAT(box.ctl(Words{"policy", "show"} + session).out,
             mentions("gated") && mentions("git push *") && mentions("build: make all"));
}

TEST_CASE("the user allows and denies commands until that is revoked", "[promise-5]") {
  Sandbox box;
  const Words session = open_with_commands(box, R"("mode": "gated", "allow": ["echo *"], "deny": ["rm *"])");
  const Json allowed = administer(box, Words{"allow", "command", "touch made"} + session);
  const Json denied = administer(box, Words{"deny", "command", "echo no *"} + session);
  CHECK(box.run("touch made", session).status == 0);
  CHECK(box.run("echo yes", session).status == 0);
  check_withheld(box.run("echo no more", session), "never", "grant " + denied["id"].text());

  box.ctl(Words{"allow", "command", "rm made"} + session);
  check_withheld(box.run("rm made", session), "never");

  for (const Json& grant : {allowed, denied}) administer(box, {"revoke", grant["id"].text()});
  check_withheld(box.run("touch made", session), "not-asked");
  CHECK(box.run("echo no more", session).status == 0);
}

TEST_CASE("a project's command settings widen only once it is trusted", "[promise-5]") {
  const auto [keys, words] = GENERATE(table<std::string, Words>({
      {R"("mode": "raw")", {"-c", "touch made"}},
      {R"("allow": ["touch *"])", {"-c", "touch made"}},
      {R"("mode": "gated", "allow": ["touch *"])", {"-c", "touch made"}},
      {R"("declared": {"stamp": "touch made"})", {"--declared", "stamp"}},
      {R"("declared": {"stamp": {"run": "touch made", "unsandboxed": "allow"}})", {"--declared", "stamp"}},
      {R"("mode": "raw", "unsandboxed": "allow")", {"--unsandboxed", "--reason", "to try", "touch", "made"}},
  }));
  CAPTURE(keys);
  Sandbox box;
  write_file(box.home + "/.config/sbx/policy.json", commands_policy(R"("mode": "gated")"));
  write_file(box.workspace + "/.sbx/policy.json", commands_policy(keys));
  CHECK(box.start_run_words(words).finish().status != 0);
  CHECK_FALSE(exists(box.workspace + "/made"));
  const Finished shown = box.ctl({"trust", "--yes"});
  CHECK_THAT(shown.out, mentions("commands."));
  if (words.back() == "stamp" && keys.ends_with("}}")) CHECK_THAT(shown.out, mentions("OUTSIDE THE SANDBOX"));
  CHECK(box.start_run_words(words).finish().status == 0);
}

TEST_CASE("a project narrows commands without trust, and starts no guard", "[promise-5]") {
  Sandbox box;
  write_file(box.workspace + "/.sbx/policy.json",
             commands_policy(R"("mode": "gated", "allow": ["echo *"], "deny": ["echo no"], "guard": )" +
                             advisor(box, "guard", "echo allow")));
  CHECK(box.run("echo yes").out == "yes\n");
  check_withheld(box.run("echo no"), "never");
  check_withheld(box.run("true | cat"), "never");
  CHECK_FALSE(exists(box.home + "/guard.asked"));
  administer(box, {"trust", "--yes"});
  CHECK(box.run("echo yes").out == "yes\n");
  CHECK(exists(box.home + "/guard.asked"));
}

TEST_CASE("a child session narrows commands, and cannot widen them", "[promise-5]") {
  Sandbox box;
  const Words parent = open_with_commands(box, R"("mode": "gated", "allow": ["echo *", "touch *"])");
  const auto child_with = [&](const std::string& keys) {
    return Words{"--parent", "app"} + box.policy(commands_policy(keys));
  };
  for (const char* keys : {R"("mode": "raw")", R"("allow": ["rm *"])", R"("unsandboxed": "ask")",
                           R"("declared": {"clean": "rm made"})", R"("guard": [])"}) {
    CAPTURE(keys);
    CHECK(box.ctl(Words{"session", "open", "child"} + child_with(keys)).status == 2);
  }
  const Words child =
      open_session(box, "child", child_with(R"("mode": "gated", "allow": ["echo *", "rm *"])"));
  CHECK(box.run("echo hi", child).status == 0);
  CHECK(box.run("touch made", child).outcome() == "refused");
  CHECK(box.run("touch made", parent).status == 0);
  CHECK(box.run("rm made", child).outcome() == "refused");
}

TEST_CASE("a string that cannot be read is refused with the reason, and nobody is asked", "[promise-1]") {
  Sandbox box;
  const Words session = open_with_commands(box, R"("mode": "escalate", "allow": ["echo *"])");
  Approver user(box);
  check_withheld(box.run("echo 'hi", session), "never", "unbalanced single quote");
  check_withheld(box.run("echo $(echo hi", session), "never", "unbalanced");
  std::string deep = "echo ";
  for (int level = 0; level < 10'000; ++level) deep += "$(echo ";
  check_withheld(box.run(deep + std::string(10'000, ')'), session), "never", "levels deep");

  Wire wire = box.connect();
  CHECK_THAT(wire.call("run.start", start_params(box, R"("shell":"echo a\u0000b")"))["error"].dump(),
             mentions("NUL"));
  const std::string huge = to_wire("echo " + std::string(std::size_t{2} << 20U, 'x'));
  REQUIRE(wire.fault_of("run.start", start_params(box, R"("shell":)" + huge)) == "none");
  const Json result = wire.await("run.finished")["result"];
  CHECK(result["outcome"].text() == "refused");
  CHECK_THAT(result["notice"].text(), mentions("put it in a file"));
  CHECK(result.dump().size() < 20'000);
  CHECK(user.has_no_news());
  CHECK(box.run("echo 'hi'", session).out == "hi\n");
}

TEST_CASE("a mistake in the command settings is a policy error", "[promise-1]") {
  Sandbox box;
  for (const char* keys :
       {R"("mode": "gate")", R"("deny": ["a; b"])", R"("allow": "ls")", R"("unsandboxed": true)",
        R"("declared": {"say": "echo '{{text}}'"})", R"("guard": ["/absent"])"}) {
    CAPTURE(keys);
    const Finished ran = box.run("touch made", box.policy(commands_policy(keys)));
    CHECK(ran.status == 125);
    CHECK_THAT(ran.err, mentions("commands."));
  }
  CHECK_FALSE(exists(box.workspace + "/made"));
  CHECK(box.run("touch made", box.policy(commands_policy(""))).status == 0);
}

}  // namespace
}  // namespace sbx::test
