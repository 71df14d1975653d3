#include "tests/agents/node_tools.hpp"

namespace sbx::test {
namespace {

/// Plays one scene of a script, which drives the real pi and asserts as it goes.
void play(const std::string& script, const std::string& scene) {
  Sandbox box;
  if (!use_node(box)) return;
  const Finished played = box.bare("node \"$TREE/tests/agents/scripts/pi-" + script + ".js\" " + scene);
  INFO(played.err);
  CHECK(played.out == "played\n");
  CHECK(played.status == 0);
}

}  // namespace

TEST_CASE("pi's model reads the notice of a refused write, asks, and completes its work") {
  play("commands", "task");
}
TEST_CASE("pi runs the user's own commands in the sandbox") { play("commands", "bang"); }
TEST_CASE("pi's bash keeps its settings, time-outs, saved output and cancelling") {
  play("commands", "habits");
}
TEST_CASE("pi keeps its file tools and declared commands while other commands are off") {
  play("commands", "declared");
}
TEST_CASE("pi's commands leave the sandbox only after the user's yes") { play("commands", "leaving"); }
TEST_CASE("pi tells its model what to send in place of a wrong field") { play("commands", "input"); }
TEST_CASE("pi fails a command whose daemon dies, and recovers with the user's limits") {
  play("commands", "death");
}
TEST_CASE("pi opens its session again with the user's denials in place") { play("commands", "reopening"); }
TEST_CASE("pi's file tools run no program that a command could have written") {
  play("commands", "programs");
}
TEST_CASE("pi's caches of code are out of its commands' reach") { play("commands", "caches"); }
TEST_CASE("pi runs nothing while no daemon can be reached") { play("commands", "unreachable"); }
TEST_CASE("pi keeps its session over a reload, and runs nothing after a broken one") {
  play("commands", "reload");
}
TEST_CASE("pi's jobs are started, awaited and stopped") { play("commands", "jobs"); }
TEST_CASE("pi's linked instructions carry no denied file to the model") { play("commands", "instructions"); }

TEST_CASE("pi's read obeys the policy") { play("files", "read"); }
TEST_CASE("pi's write obeys the policy") { play("files", "write"); }
TEST_CASE("pi's edit obeys the policy, and can be undone") { play("files", "edit"); }
TEST_CASE("pi's grep obeys the policy") { play("files", "grep"); }
TEST_CASE("pi's find obeys the policy") { play("files", "find"); }
TEST_CASE("pi's ls obeys the policy") { play("files", "ls"); }
TEST_CASE("pi's file tools go on after the user's yes") { play("files", "asked"); }

TEST_CASE("pi answers only for its own session") { play("questions", "own"); }
TEST_CASE("pi takes no answer to a withdrawn question") { play("questions", "withdrawn"); }
TEST_CASE("pi shows a command's text as text") { play("questions", "text"); }
TEST_CASE("pi without an interface neither answers nor changes the policy") { play("questions", "alone"); }
TEST_CASE("pi's sub-agent gets a child session, whose questions the user sees") {
  play("questions", "subagent");
}
TEST_CASE("pi's sub-agent in the same process gets a child session too") { play("questions", "embedded"); }
TEST_CASE("pi loads no extension that a command could have planted for it") { play("questions", "planted"); }
TEST_CASE("pi's sub-agent trusts no project through a link or an earlier profile") {
  play("questions", "linked");
}
TEST_CASE("pi's terminal shows an edit and its error as text") { play("questions", "drawing"); }
TEST_CASE("pi's terminal shows a command as text, and closes a withdrawn dialog") {
  play("questions", "terminal");
}
TEST_CASE("pi's /sandbox shows and changes the policy") { play("questions", "sandbox"); }

}  // namespace sbx::test
