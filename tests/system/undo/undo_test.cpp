// `sbxctl changes` and `sbxctl undo`.

#include <csignal>

#include "tests/system/undo/undo_fixture.hpp"

namespace sbx::test {
namespace {

TEST_CASE_METHOD(Undoing, "changes lists what a run did, and shows how files differ") {
  box.prepare("for f in edited gone mode moved opened swapped; do echo $f > $f; done");
  const std::string id =
      run("echo more >> edited; rm gone swapped; chmod 600 mode; mv moved there; : >> opened; mkdir swapped;"
          "touch brief; rm brief");
  CHECK(changes({id}) == Words{"modified edited", "removed gone", "mode mode", "removed moved",
                               "replaced swapped", "created there"});
  CHECK(changes({id, "gone", "mode"}) == Words{"removed gone", "mode mode"});
  const std::string shown = box.ctl({"changes", id, "--diff"}).out;
  for (const char* part : {"there (from moved)", "(mode 0644 to 0600)", " edited\n+more\n", "\n-gone\n"})
    CHECK_THAT(shown, mentions(part));
  CHECK_THAT(box.ctl({"changes", run("cat edited")}).out, mentions("Nothing was changed"));
}

TEST_CASE_METHOD(Undoing, "changes and undo print hostile names and content safely") {
  const std::string id = run(R"(printf '\033]0;title\a\r\n' > $'\033[2J\nrestored  x\xff')");
  for (const Words& words : {Words{"changes", id, "--diff"}, Words{"undo", id}}) {
    const Finished shown = box.ctl(words);
    CHECK(shown.status == 0);
    CHECK_THAT(shown.out, mentions("[2J"));
    CHECK(shown.out.find_first_of("\033\a\r\xff") == std::string::npos);
    CHECK_THAT(shown.out, !mentions("\nrestored"));
  }
}

TEST_CASE_METHOD(Undoing, "undo since a run takes in that session's later runs and no others") {
  const Words session = open_session(box, "app");
  run("echo 1 > f", session);
  const std::string second = run("echo 2 > f; touch brief", session);
  const std::string foreign = run("touch other");
  run("echo 3 > f; rm brief; touch new", session);
  const Words span = session + Words{"--since", second};
  CHECK(changes(span) == Words{"modified f", "created new"});
  CHECK_THAT(box.ctl(Words{"undo", "--since", foreign} + session).err, mentions("is a run of the session"));
  undo(span);
  CHECK(text_of("f") == "1\n");
  CHECK(has("other"));
  CHECK(!has("new"));
  CHECK(!has("brief"));
}

TEST_CASE_METHOD(Undoing, "undo of some paths brings back their directories and nothing else") {
  box.prepare("mkdir -p d/e; echo 1 > d/e/one; echo 2 > d/e/two; chmod 555 d/e");
  const std::string before = tree();
  const std::string id = run("chmod 755 d/e; rm -r d; touch new");
  CHECK_THAT(box.ctl({"undo", id, "other"}).err, mentions("nothing was changed at"));
  undo({id, "d/e/one"});
  CHECK(text_of("d/e/one") == "1\n");
  CHECK(!has("d/e/two"));
  CHECK(has("new"));
  undo({id});
  CHECK(tree() == before);
}

TEST_CASE_METHOD(Undoing, "undo leaves and names what has changed since, unless it is forced") {
  box.prepare("echo old | tee edited gone plain");
  const std::string id = run("echo run | tee edited made plain; rm gone");
  box.prepare("echo mine | tee edited made gone");
  const Finished undone = box.ctl({"undo", id});
  CHECK(undone.status == 1);
  for (const std::string name : {"edited", "made", "gone"}) {
    CHECK_THAT(undone.out, mentions(name + ": it has changed since the run"));
    CHECK(text_of(name) == "mine\n");
  }
  CHECK(text_of("plain") == "run\n");
  const std::string mine = tree();
  undo({id, "plain"});
  CHECK(text_of("plain") == "old\n");
  undo({id, "--force"});
  CHECK(text_of("edited") + text_of("gone") == "old\nold\n");
  CHECK(!has("made"));
  redo({id});
  CHECK(tree() == mine);
}

TEST_CASE_METHOD(Undoing, "a dry run of undo changes nothing, and foresees what will be left") {
  box.prepare("mkdir home; echo 1 > home/f; echo 2 > g");
  const std::string id = run("mkdir new; touch new/f; mv home/f moved; rm g");
  box.prepare("touch new/mine; rmdir home");
  const Words before = box.snapshot();
  const Finished dry = box.ctl({"undo", id, ".", "--dry-run", "--json"});
  CHECK(box.snapshot() == before);
  const Finished real = box.ctl({"undo", id, ".", "--json"});
  CHECK(dry.status == 1);
  CHECK(real.status == 1);
  for (const char* key : {"restored", "removed", "left"})
    CHECK(dry.json()[key].dump() == real.json()[key].dump());
  CHECK(real.json()["left"].size() == 3);
  CHECK(has("new/mine"));
  CHECK(text_of("moved") == "1\n");
}

TEST_CASE_METHOD(Undoing, "undo does not remove a moved file that it does not put back") {
  box.prepare("echo only > f");
  const std::string id = run("mv f g");
  CHECK_THAT(box.ctl({"undo", id, "g"}).out, mentions("name that path too"));
  box.prepare("echo mine > f");
  CHECK(box.ctl({"undo", id}).status == 1);
  CHECK(text_of("g") == "only\n");
  box.prepare("rm f");
  undo({id, "f", "g"});
  CHECK(text_of("f") == "only\n");
  CHECK(!has("g"));
}

TEST_CASE_METHOD(Undoing, "a forced undo of a mode does not give a later edit the old time") {
  box.prepare("echo old > f; touch -d @1000 f");
  const std::string id = run("chmod 600 f");
  box.prepare("echo new > f; touch -d @2000 f");
  undo({id, "--force"});
  CHECK(box.bare("stat -c '%a %Y' f; cat f").out == "644 2000\nnew\n");
}

TEST_CASE_METHOD(Undoing, "undo follows no link that was put in afterwards") {
  box.prepare("mkdir d; echo old | tee d/edited d/gone f; echo theirs | tee $OUTSIDE/{edited,made,f}");
  const std::string id = run("echo run | tee d/edited d/made f; rm d/gone");
  run("rm -r d f; ln -s $OUTSIDE d; ln -s $OUTSIDE/f f");
  const auto outside = [&] { return box.bare("cd $OUTSIDE; random-tree show").out; };
  const std::string before = outside();
  CHECK(box.ctl({"undo", id}).status == 1);
  CHECK_THAT(box.ctl({"changes", id, "--diff"}).out, !mentions("theirs"));
  CHECK(box.ctl({"undo", id, "--force"}).status == 1);
  CHECK(outside() == before);
  CHECK(text_of("f") == "old\n");
}

TEST_CASE_METHOD(Undoing, "an undo that is killed again and again loses nothing") {
  box.prepare(
      "mkdir gone moved edited; for i in {1..300}; do for d in gone moved edited; do echo $d$i > $d/$i; done;"
      "done; chmod 555 gone");
  const std::string before = tree();
  const std::string id =
      run("chmod 755 gone; rm -r gone; mkdir there; mv moved/* there; for f in edited/*; do echo > $f; done");
  const std::string after = tree();
  for (const char* sign : {"there/1", "edited/1", "edited/250", "gone/1", "moved/1"}) {
    Child undoing = box.start_ctl({"undo", id, "--json"});
    const std::string line = R"({"undo":")" + box.workspace + "/" + sign + '"';
    REQUIRE(eventually([&] { return read_file(journal_of(id)).find(line) != std::string::npos; }));
    undoing.signal(SIGKILL);
    undoing.finish();
  }
  undo({id});
  CHECK(tree() == before);
  redo({id, "--force"});
  CHECK(tree() == after);
}

TEST_CASE_METHOD(Undoing, "undo takes back what git did") {
  box.prepare(
      "git config user.name n; git config user.email n@example.test; echo 1 > f; git add f; git commit -qm "
      "one;"
      "git branch side; echo 2 > f; git commit -qam two; echo unsaved > f; echo draft > notes");
  const std::string before = tree();
  const std::string id =
      run(GENERATE("git add .; git commit -qm three; git gc -q", "git checkout -qf side",
                   "git reset -q --hard side; git clean -qfd", "git config user.name other; git stash -q"));
  CHECK(tree() != before);
  undo({id});
  CHECK(tree() == before);
  CHECK(box.bare("git fsck").status == 0);
}

TEST_CASE_METHOD(Undoing, "undo takes back both attempts of a retried run") {
  box.prepare("echo secret > secret; echo old > f");
  const Words session = open_session(box, "app", box.policy(R"({"filesystem": {"denyRead": ["secret"]}})"));
  Approver user(box);
  Child running = box.start_run("echo attempt >> f; cat secret", session);
  user.decide("once", true);
  const std::string id = running.finish().result["run"].text();
  CHECK(text_of("f") == "old\nattempt\nattempt\n");
  CHECK(changes({id}) == Words{"modified f"});
  undo({id});
  CHECK(text_of("f") == "old\n");
}

TEST_CASE_METHOD(Undoing, "undo waits for a run's end, and leaves what the user edited meanwhile") {
  box.prepare("echo old | tee edited held again plain");
  Child running = box.start_run(
      "exec 3> held; echo run | tee edited again plain brief > /dev/null; rm brief; echo; read;"
      "echo run >&3; exec 3>&-; read; echo run >> again; echo run >> brief");
  running.read_line();
  const std::string id = administer(box, {"ps"})["runs"][0]["run"].text();
  const auto await_told = [&](const std::string& name, const std::string& facts) {
    const std::string line = R"({"after":")" + box.workspace + "/" + name + "\"," + facts;
    REQUIRE(eventually([&] { return read_file(journal_of(id)).find(line) != std::string::npos; }));
  };
  await_told("brief", R"("type":"absent")");
  CHECK_THAT(box.ctl({"undo", id}).err, mentions("still has a process"));
  CHECK(changes({id, "plain"}) == Words{"modified plain"});
  box.prepare("echo mine | tee edited again brief");
  running.write_line("");
  await_told("held", R"("type":"file","mode":420,"size":4)");
  CHECK(running.finish("\n").status == 0);
  CHECK(box.ctl({"undo", id, "."}).status == 1);
  CHECK(text_of("edited") == "mine\n");
  CHECK(text_of("again") == "mine\nrun\n");
  CHECK(text_of("brief") == "mine\n");
  CHECK(text_of("plain") + text_of("held") == "old\nold\n");
}

TEST_CASE_METHOD(Undoing, "last is the latest run here that changed something and is not yet undone") {
  box.prepare(
      "echo a > a; echo b > b; git add a; git -c user.name=n -c user.email=n@example.test commit -qm a");
  run("rm a");
  run("rm b");
  run("true");
  box.prepare("git update-index --really-refresh -q || true; cd $OUTSIDE; sbxctl run -c 'touch elsewhere'");
  CHECK(changes({"last"}) == Words{"removed b"});
  undo({"last"});
  CHECK((has("b") && !has("a")));
  undo({"last"});
  CHECK(has("a"));
  CHECK_THAT(box.ctl({"undo", "last"}).err, mentions("no run in this workspace has changes"));
  redo({"last"});
  CHECK((has("b") && !has("a")));
  CHECK_THAT(box.ctl({"log"}).out,
             Catch::Matchers::Matches(
                 "[^]*changed files, [0-9]+ ms: set -e.{1,2}rm b[^]*clean, [0-9]+ ms: set -e.{1,2}true[^]*"));
}

TEST_CASE_METHOD(Undoing, "a look with git is no change, and hinders no undo") {
  box.prepare(
      "git config user.name n; git config user.email n@example.test; echo 1 > f; git add f; git commit -qm "
      "one");
  const std::string id = run("echo 2 > f; git commit -qam two");
  box.prepare("touch -d @1000 f");
  CHECK(box.run("git status").result["undo"].text() == "unchanged");
  undo({id});
  CHECK(box.bare("git log --format=%s; git status --short").out == "one\n");
}

TEST_CASE_METHOD(Undoing, "changes folds git's internals and dependency folders") {
  box.prepare("git config user.name n; git config user.email n@example.test; git checkout -qb main");
  const std::string id =
      run("touch f; git add f; git commit -qm one; mkdir -p node_modules/x; touch node_modules/x/{a,b}");
  const std::string shown = box.ctl({"changes", id}).out;
  CHECK_THAT(shown, mentions(".git/ (1 commit on main)") && mentions("node_modules/ (4 paths: 4 created)"));
  CHECK(std::ranges::count(shown, '\n') == 3);
  CHECK_THAT(box.ctl({"changes", id, "node_modules"}).out, mentions("node_modules/x/a"));
}

TEST_CASE_METHOD(Undoing, "a rename is undone by a rename") {
  box.prepare("mkdir -p d/deep; for n in $(seq 100); do echo $n > d/deep/$n; done; echo f > f");
  const std::string inodes = "stat -c %i d/deep d/deep/1 f";
  const std::string before = box.bare(inodes).out;
  const std::string id =
      run(std::string("mv f g; mv d e; ") + GENERATE("", "mkdir d; touch d/new", "touch e/new"));
  CHECK(read_file(journal_of(id)).find("deep/1") == std::string::npos);
  box.prepare("touch e/deep/mine");
  undo({id});
  CHECK(box.bare(inodes).out == before);
  CHECK(box.bare("ls -A . d; ls d/deep/mine").out == ".:\n.git\nd\nf\n\nd:\ndeep\nd/deep/mine\n");
}

TEST_CASE_METHOD(Undoing, "changes and undo tell of a run that is not known") {
  const std::string command = GENERATE("changes", "undo");
  CHECK(box.ctl({command, run("touch f")}).status == 0);
  for (const std::string unknown : {"r99", "r1.2", "../r1", "r-1"}) {
    const Finished refused = box.ctl({command, unknown});
    CHECK(refused.status > 1);
    CHECK_THAT(refused.err, mentions("no run " + unknown + " is known"));
  }
  CHECK_THAT(box.ctl({command}).err, mentions("name a run"));
}

}  // namespace
}  // namespace sbx::test
