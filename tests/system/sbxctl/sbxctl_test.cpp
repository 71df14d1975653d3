#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

TEST_CASE("check agrees with what a run gets", "[promise-4]") {
  Sandbox box;
  box.prepare(R"(mkdir ~/.ssh; touch ~/.ssh/id own .envrc "$OUTSIDE/file"; ln -s "$OUTSIDE/file" link)");
  const auto [operation, target, allowed] =
      GENERATE(table<std::string, std::string, bool>({{"read", "link", true},
                                                      {"read", "../home/.ssh/id", false},
                                                      {"write", "own", true},
                                                      {"write", "link", false},
                                                      {"delete", "link", true},
                                                      {"delete", ".envrc", false}}));
  CAPTURE(operation, target);
  const Finished checked = box.ctl({"check", operation, target, "--json"});
  CHECK(checked.status == (allowed ? 0 : 1));
  CHECK(checked.json()["allowed"].flag() == allowed);
  CHECK(box.ctl({"check", operation, target}).out.starts_with(allowed ? "allowed" : "refused"));
  const Finished ran = box.run((operation == "read"    ? "cat "
                                : operation == "write" ? "echo >> "
                                                       : "rm ") +
                               target);
  REQUIRE(ran.verdict() == (allowed ? "clean" : "denied"));
  if (allowed) return;
  CHECK(ran.result["violations"][0]["target"].text() == checked.json()["target"].text());
  CHECK(ran.result["violations"][0]["rule"].text() == checked.json()["rule"].text());
}

TEST_CASE("sessions are opened, listed, shown and closed") {
  Sandbox box;
  CHECK(box.ctl({"session", "open", "app", "--json"}).json()["name"].text() == "app");
  CHECK(box.ctl({"session", "list", "--json"}).json()["sessions"][0]["name"].text() == "app");
  CHECK(box.ctl({"session", "show", "app", "--json"}).json()["workspace"].text() == box.workspace);
  CHECK_THAT(box.ctl({"session", "list"}).out, mentions("app"));
  CHECK_THAT(box.ctl({"session", "show", "app"}).out, mentions(box.workspace));
  CHECK(box.ctl({"session", "close", "app", "--json"}).json()["name"].text() == "app");
  const Finished again = box.ctl({"session", "close", "app", "--json"});
  CHECK(again.status == 2);
  CHECK(again.json()["error"].text() == "unknown-session");
}

TEST_CASE("policy show and validate describe the layers") {
  Sandbox box;
  const Words options = box.policy("\xef\xbb\xbf{ // mine\n \"filesystem\": {\"denyRead\": [\"private\",]}}");
  const Json shown = box.ctl(Words{"policy", "show", "--json"} + options).json();
  CHECK(shown["profile"].text() == "workspace");
  CHECK_THAT(shown["rules"].dump(), mentions(box.workspace + "/private") && mentions(box.home + "/.ssh"));
  CHECK_THAT(box.ctl(Words{"policy", "show"} + options).out, mentions(options[1]));
  CHECK(box.ctl(Words{"policy", "validate", "--json"} + options).json()["valid"].flag());
  const Json bad = box.ctl(Words{"policy", "validate", "--json"} + box.policy(R"({"filesytem": {}})")).json();
  CHECK_FALSE(bad["valid"].flag());
  CHECK_THAT(bad["problem"].text(), mentions("filesystem"));
}

TEST_CASE("status and shutdown start no daemon") {
  Sandbox box;
  const Finished status = box.ctl({"status", "--json"});
  CHECK(status.status == 1);
  CHECK_FALSE(status.json()["running"].flag());
  CHECK_FALSE(box.ctl({"shutdown", "--json"}).json()["stopped"].flag());
  CHECK_FALSE(exists(box.runtime));
}

TEST_CASE("status shows what runs") {
  Sandbox box;
  Child command = box.start_run("echo ready; read");
  REQUIRE(command.read_line() == "ready");
  CHECK(box.ctl({"status", "--json"}).json()["sessions"][0]["runs"][0]["command"].text() ==
        "echo ready; read");
  CHECK_THAT(box.ctl({"status"}).out, mentions("echo ready; read"));
}

TEST_CASE("events follows one session's runs and refusals", "[promise-4]") {
  Sandbox box;
  Child events = box.start_bare("sbxctl events --json --session app > ../events");
  // Nothing says when it has subscribed, but for an event that arrives.
  REQUIRE(
      eventually([&] { return box.bare("sbxctl run --session app true; test -s ../events").status == 0; }));
  box.run("touch ~/unseen", {"--session", "other"});
  box.run("touch ~/seen", {"--session", "app"});
  box.ctl({"shutdown", "--force"});
  CHECK(events.finish().status == 0);
  CHECK(box.bare(R"(tail -4 ../events | grep -o '"event":"[a-z-]*"' | cut -d'"' -f4 | xargs)").out ==
        "run-started violation run-finished session-closed\n");
  CHECK_THAT(read_file(box.root + "/events"), mentions(box.home + "/seen") && !mentions("unseen"));
}

TEST_CASE("a usage error runs nothing and says what is wrong", "[promise-1]") {
  const auto [words, status, said] = GENERATE(table<Words, int, std::string>({
      {Words{"run"}, 125, "-c"},
      {Words{"run", "--polcy", "x", "touch", "ran"}, 125, "--polcy"},
      {Words{"run", "-c", "touch ran", "touch", "ran"}, 125, "either"},
      {Words{"run", "--session", "../x", "touch", "ran"}, 125, "session"},
      {Words{"run", "--workspace", "absent", "touch", "ran"}, 125, "absent"},
      {Words{"run", "--result", "absent/result", "touch", "ran"}, 125, "absent/result"},
      {Words{"check", "paint", "x"}, 2, "operation"},
      {Words{"staus"}, 2, "status"},
  }));
  Sandbox box;
  CAPTURE(words);
  const Finished ran = box.ctl(words);
  CHECK(ran.status == status);
  CHECK_THAT(ran.err, mentions("[sbx] ") && mentions(said));
  CHECK_FALSE(exists(box.workspace + "/ran"));
}

TEST_CASE("the result is not written through a link that the command put in its place", "[promise-2]") {
  Sandbox box;
  write_file(box.outside + "/file", "kept");
  box.ctl({"run", "--result", "result.json", "-c", R"(ln -sf "$OUTSIDE/file" result.json)"});
  CHECK(read_file(box.outside + "/file") == "kept");
}

TEST_CASE("the result is written in a directory that the command removes and makes again", "[promise-2]") {
  Sandbox box;
  box.prepare("mkdir out");
  const Words run{"run", "--result", "out/result.json", "-c"};
  CHECK(box.ctl(run + Words{"rm -r out; mkdir out; exit 3"}).status == 3);
  CHECK(Json(read_file(box.workspace + "/out/result.json"))["exitCode"].integer() == 3);
  CHECK_THAT(box.ctl(run + Words{"rm -r out; ln -s $OUTSIDE out"}).err, mentions("cannot write the result"));
  CHECK_FALSE(exists(box.outside + "/result.json"));
}

}  // namespace
}  // namespace sbx::test
