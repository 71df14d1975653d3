#include "tests/support/commands.hpp"

namespace sbx::test {
namespace {

constexpr const char* declared = R"("mode": "off", "deny": ["printf * forbidden"], "declared": {
  "say": "printf '<%s>' {{first}} {{second}}",
  "list": "printf '<%s>' {{files}}",
  "where": "pwd",
  "there": {"run": "pwd; cat {{files}}", "directory": "sub"},
  "inside": "touch $OUTSIDE/note",
  "free": {"run": "pwd; touch $OUTSIDE/note", "unsandboxed": "allow"},
  "asked": {"run": "touch $OUTSIDE/{{name}}", "unsandboxed": "ask"}})";

struct Declared {
  Child start(const std::string& name, const Words& values = {}) {
    Words words = session + Words{"--declared", name};
    for (const std::string& value : values) words = words + Words{"--value", value};
    return box.start_run_words(words);
  }
  Finished call(const std::string& name, const Words& values = {}) { return start(name, values).finish(); }

  Sandbox box;
  Words session = open_with_commands(box, declared);
};

void check_mistake(const Finished& ran, const std::string& text) {
  CHECK(ran.status == 125);
  CHECK(ran.out.empty());
  CHECK_THAT(ran.err, mentions(text));
}

TEST_CASE_METHOD(Declared, "a value arrives as one word of text", "[promise-1]") {
  for (const std::string value : {"plain", "", "a  b", "'; touch made; '", "$(touch made)", "*", "a=b\nc",
                                  "\xff\\", "{{second}}", "--help"}) {
    CAPTURE(value);
    CHECK(call("say", {"first=" + value, "second=end"}).out == "<" + value + "><end>");
  }
  CHECK_FALSE(exists(box.workspace + "/made"));
  check_withheld(box.run("pwd", session), "never", "--declared where");
}

TEST_CASE_METHOD(Declared, "files are paths inside the workspace, and never options", "[promise-1]") {
  box.prepare("ln -s $OUTSIDE link");
  CHECK(call("list", {"files=a b", "files=-rf", "files=" + box.workspace + "/c"}).out ==
        "<a b><./-rf><" + box.workspace + "/c>");
  for (const std::string& path : Words{"../outside/note", box.outside, "link/note", ""}) {
    CAPTURE(path);
    check_mistake(call("list", {"files=fine", "files=" + path}), "inside the workspace");
  }
}

TEST_CASE_METHOD(Declared, "a declared command runs in its own directory, or else in the caller's") {
  box.prepare("mkdir sub other; echo text > other/file");
  box.directory += "/other";
  CHECK(call("where").out == box.workspace + "/other\n");
  CHECK(call("there", {"files=file"}).out == box.workspace + "/sub\ntext\n");
  box.prepare("rmdir ../sub; ln -s $OUTSIDE ../sub");
  check_mistake(call("there", {"files=file"}), "leads out of the workspace");
}

TEST_CASE_METHOD(Declared, "a mistaken call is an error that lists what is right") {
  const std::string usage = "--declared say --value first=TEXT --value second=TEXT";
  check_mistake(call("sya"), "say, there, where");
  check_mistake(call("say", {"first=1"}), usage);
  check_mistake(call("say", {"first=1", "second=2", "third=3"}), usage);
  check_mistake(call("say", {"first=1", "second=2", "second=3"}), usage);
  check_mistake(call("say", {"first"}), "KEY=VALUE");
  for (const Words& words :
       {Words{"--value", "first=1", "-c", "pwd"}, Words{"--declared", "where", "-c", "pwd"},
        Words{"--declared", "where", "--unsandboxed", "--reason", "to try"}})
    check_mistake(box.start_run_words(session + words).finish(), "--declared");

  Wire wire = box.connect();
  for (const char* fields :
       {R"("declared":"say","values":{"first":1,"second":"2"})",
        R"("declared":"say","values":{"first":"\u0000","second":"2"})",
        R"("declared":"where","unsandboxed":true,"reason":"to try")", R"("shell":"pwd","values":{})"}) {
    CAPTURE(fields);
    CHECK(wire.fault_of("run.start", start_params(box, fields)) == "invalid-params");
  }
  CHECK(wire.fault_of("run.start",
                      start_params(box, R"("declared":"say","values":{"first":"1","second":"2"})")) ==
        "none");
  CHECK(wire.await("run.output")["data"].text() == "<1><2>");
}

TEST_CASE_METHOD(Declared, "deny rules hold for a declared command", "[promise-1]") {
  check_withheld(call("say", {"first=1", "second=forbidden"}), "never", "deny rule");
  CHECK(call("say", {"first=1", "second=fine"}).status == 0);
}

TEST_CASE_METHOD(Declared, "a declared command is confined unless it is marked", "[promise-2]") {
  CHECK(call("inside").refusals() == Words{"write " + box.outside + "/note"});
  CHECK_FALSE(exists(box.outside + "/note"));
  box.prepare("mkdir sub");
  box.directory += "/sub";
  const Finished ran = call("free");
  CHECK(ran.out == box.workspace + "\n");
  CHECK_FALSE(ran.result["confined"].flag());
  CHECK(exists(box.outside + "/note"));
}

TEST_CASE_METHOD(Declared, "a declared command that asks to leave does so each time", "[promise-5]") {
  check_withheld(call("asked", {"name=note"}), "no-approver");
  Approver user(box);
  for (const std::string choice : {"once", "deny"}) {
    Child run = start("asked", {"name=" + choice});
    const Json question = user.decide(choice);
    CHECK(question["unsandboxed"].flag());
    CHECK_THAT(question["grant"].text(), mentions("touch $OUTSIDE/") && mentions(choice));
    CHECK(question["choices"].dump() == R"(["deny","once"])");
    CHECK(run.finish().result["confined"].flag() == (choice == "deny"));
    CHECK(exists(box.outside + "/" + choice) == (choice == "once"));
  }
}

TEST_CASE_METHOD(Declared, "a child session can keep declared commands inside", "[promise-5]") {
  const Words child = open_session(
      box, "child", Words{"--parent", "app"} + box.policy(commands_policy(R"("unsandboxed": "never")")));
  check_withheld(box.start_run_words(child + Words{"--declared", "free"}).finish(), "never");
  CHECK(box.start_run_words(child + Words{"--declared", "where"}).finish().status == 0);
  CHECK(call("free").status == 0);
}

}  // namespace
}  // namespace sbx::test
