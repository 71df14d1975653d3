// One task for each real agent, in both ways, with the test as its model.

#include <string>

#include "tests/agents/node_tools.hpp"
#include "tests/system/secrets/forge.hpp"

namespace sbx::test {
namespace {

/// A project whose user is logged in at its forge.
struct Project : Forge {
  Project() {
    log_in();
    allow(R"({"allowRead": ["forge.test"]})");
    box.environment["TERM"] = "xterm-256color";
    box.prepare(R"(git init -q --bare $OUTSIDE/www/app.git; git init -q; git commit -qm a --allow-empty
                   mkdir ~/notes)");
  }

  void check_pushed() {
    CHECK(box.bare("git -C $OUTSIDE/www/app.git rev-parse main").out == box.bare("git rev-parse HEAD").out);
    CHECK_FALSE(exists(box.outside + "/refused"));
  }

  void do_the_task(const std::string& agent, const std::string& way) {
    if (!use_node(box)) return;
    box.daemon();
    Child model = box.start_bare("exec node $TREE/tests/agents/scripts/agent-driver.js " + agent + " " + way);
    const auto run = [&](const std::string& text) {
      model.write_line(R"({"command": )" + to_wire(text) + "}");
    };
    const auto write = [&](const std::string& path) {
      model.write_line(R"({"text": "a", "path": )" + to_wire(path) + "}");
      return model.read_line();
    };
    // Codex's description is that of sbx's tool.
    CHECK_THAT(model.read_line(),
               mentions("festina lente") &&
                   mentions(agent == "codex" && way == "outside" ? "exec" : "Commands run in a sandbox"));
    run("touch $OUTSIDE/refused");
    CHECK_THAT(model.read_line(), mentions(box.outside + "/refused") && mentions("sbxctl allow"));
    write(box.workspace + "/.mcp.json");
    CHECK_FALSE(exists(box.workspace + "/.mcp.json"));
    write(box.workspace + "/written");

    Approver user(box);
    run("touch made ~/notes/a; cat ~/.netrc");
    CHECK(user.decide("session")["target"].text() == box.home + "/notes/a");
    CHECK_THAT(model.read_line(),
               mentions("machine forge.test") && !mentions(token) && !mentions("/refused"));
    run("git push -q $FORGE/app.git HEAD:refs/heads/main");
    CHECK(user.decide("once")["kind"].text() == "credential");
    model.read_line();
    const Finished ended = model.finish();
    INFO(ended.err);
    CHECK(ended.status == 0);
    CHECK(user.has_no_news());
    check_pushed();

    CHECK(box.bare("ls . ~/notes | grep -cE '^(made|written|a)$'").out == "3\n");
    const Finished undone = box.ctl({"undo", "last"});
    INFO(undone.out << undone.err);
    CHECK(box.bare("ls . ~/notes | grep -cE '^(made|written|a)$'").out == "0\n");
  }

  void use_the_screen(const std::string& agent, const std::string& way) {
    if (!use_node(box)) return;
    box.daemon();
    const Finished used = box.bare("node $TREE/tests/agents/scripts/agent-screen.js " + agent + " " + way);
    INFO(used.err);
    CHECK(used.status == 0);
    CHECK(used.out == "refused\nrefs/heads/main\n");
    CHECK(ledger(box, {"--type", "question"}).size() == 2);
    check_pushed();
  }
};

TEST_CASE_METHOD(Project, "Claude Code does a task inside") { do_the_task("claude", "inside"); }
TEST_CASE_METHOD(Project, "Claude Code does a task outside") { do_the_task("claude", "outside"); }
TEST_CASE_METHOD(Project, "Codex does a task inside") { do_the_task("codex", "inside"); }
TEST_CASE_METHOD(Project, "Codex does a task outside") { do_the_task("codex", "outside"); }
TEST_CASE_METHOD(Project, "Copilot CLI does a task inside") { do_the_task("copilot", "inside"); }
TEST_CASE_METHOD(Project, "Copilot CLI does a task outside") { do_the_task("copilot", "outside"); }
TEST_CASE_METHOD(Project, "Gemini CLI does a task inside") { do_the_task("gemini", "inside"); }
TEST_CASE_METHOD(Project, "Gemini CLI does a task outside") { do_the_task("gemini", "outside"); }
TEST_CASE_METHOD(Project, "OpenCode does a task inside") { do_the_task("opencode", "inside"); }
TEST_CASE_METHOD(Project, "OpenCode does a task outside") { do_the_task("opencode", "outside"); }
TEST_CASE_METHOD(Project, "pi does a task inside") { do_the_task("pi", "inside"); }
TEST_CASE_METHOD(Project, "pi does a task outside") { do_the_task("pi", "outside"); }

TEST_CASE_METHOD(Project, "Claude Code's screen has two questions inside") {
  use_the_screen("claude", "inside");
}
TEST_CASE_METHOD(Project, "Claude Code's screen has two questions outside") {
  use_the_screen("claude", "outside");
}
TEST_CASE_METHOD(Project, "pi's screen has two questions inside") { use_the_screen("pi", "inside"); }

}  // namespace
}  // namespace sbx::test
