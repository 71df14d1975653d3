// What is kept for an undo, and that commands cannot tell.

#include "tests/system/undo/undo_fixture.hpp"

namespace sbx::test {
namespace {

TEST_CASE_METHOD(Undoing, "keeping for undo changes no link count, inode or open file", "[promise-3]") {
  const std::string text = act(R"(
def facts(fd): return os.fstat(fd).st_nlink, os.pread(fd, 9, 0)
numbers = {name: os.stat(name).st_ino for name in os.listdir()}
held, replaced = os.open("held", O_RDONLY), os.open("replaced", O_RDONLY)
os.unlink("held"); os.rename("moved", "replaced"); os.unlink("twin")
edited = os.open("edited", O_RDWR); os.write(edited, b"new"); os.unlink("plain")
os.close(os.open("blind", O_WRONLY))
print(facts(held), facts(replaced), facts(edited), os.stat("linked").st_nlink, oct(os.stat("blind").st_mode))
print(os.stat("edited").st_ino == numbers["edited"], os.stat("replaced").st_ino == numbers["moved"])
print(sorted(os.listdir()), signal.getsignal(signal.SIGIO)))");
  box.prepare(
      "mkdir bare confined; for d in bare confined; do (cd $d; echo old | tee held replaced moved linked "
      "edited "
      "plain blind; ln linked twin; chmod 200 blind); done");
  const Finished bare = box.bare("cd bare; " + text);
  CHECK_THAT(bare.out, mentions("True True"));
  const std::string before = tree();
  const Finished confined = box.run("cd confined; " + text);
  CHECK(confined.out == bare.out);
  undo({confined.result["run"].text()});
  CHECK(tree() == before);
}

TEST_CASE_METHOD(Undoing, "undo gives a file back under all its names") {
  box.prepare("echo old | tee edited gone; ln edited twin; ln gone gone-too");
  undo({run("echo new > edited; rm gone gone-too")});
  CHECK(text_of("twin") == "old\n");
  CHECK(box.bare("test edited -ef twin && test gone -ef gone-too").status == 0);
}

TEST_CASE_METHOD(Undoing, "a run that hides its changes in a closed directory is partly undoable") {
  box.prepare("mkdir d; echo old > d/f");
  const Finished ran =
      box.run(GENERATE("ln d/f g; chmod 0 d; chmod 600 g", "chmod 100 d; mv d e; chmod 400 e/f"));
  CHECK(ran.result["undo"].text() == "partly");
  CHECK(box.ctl({"undo", ran.result["run"].text(), "--force"}).status == 1);
  CHECK(box.bare("cat d/f e/f").out == "old\n");
}

TEST_CASE_METHOD(Undoing, "undo leaves out temporary directories, caches and what the policy excludes") {
  box.prepare("mkdir -p ~/.npm/_cacache build");
  const Words policy = box.policy(R"({"undo": {"exclude": ["build"]}})");
  const std::string text = "touch $TMPDIR/f ~/.npm/_cacache/f build/f; rm $(mktemp -p /tmp)";
  CHECK(box.run(text, policy).result["undo"].text() == "unchanged");
  CHECK(!exists(store));
  CHECK(changes({run(text + "; touch f", policy)}) == Words{"created f"});
  CHECK(changes({run(text + "; touch build/g", open_session(box, "plain"))}).back() == "created build/g");
}

TEST_CASE_METHOD(Undoing, "nothing is kept with undo turned off") {
  const Finished ran = box.run("touch f", box.policy(R"({"undo": {"enabled": false}})"));
  CHECK(!ran.result.has("undo"));
  CHECK(!exists(store));
  CHECK_THAT(box.ctl({"undo", ran.result["run"].text()}).err, mentions("undo turned off"));
  CHECK(box.run("touch g", open_session(box, "plain")).result["undo"].text() == "whole");
}

TEST_CASE_METHOD(Undoing, "a run past undo's size goes on, and is partly undoable") {
  box.prepare("yes | head -c 2000000 | tee edited > gone; echo old > small");
  const Finished ran =
      box.run("echo run > edited && rm gone small", box.policy(R"({"undo": {"maxMegabytes": 1}})"));
  CHECK(ran.status == 0);
  CHECK(ran.result["undo"].text() == "partly");
  const std::string id = ran.result["run"].text();
  CHECK_THAT(box.ctl({"changes", id}).out, mentions("gone (not kept)"));
  const Finished undone = box.ctl({"undo", id, "--force"});
  CHECK(undone.status == 1);
  CHECK_THAT(undone.err, mentions("undo.maxMegabytes"));
  CHECK(text_of("edited") + text_of("small") == "run\nold\n");
}

TEST_CASE_METHOD(Undoing, "a file that is opened for writing and not changed costs nothing") {
  box.prepare("seq 100000 > db");
  const Finished ran = box.run("exec 3<> db; touch db-journal; rm db-journal");
  CHECK(ran.result["undo"].text() == "unchanged");
  CHECK(box.bare("ls " + store).out.empty());
}

TEST_CASE_METHOD(Undoing, "equal content is stored once") {
  for (const char* name : {"a", "b", "c"}) {
    box.prepare(std::string("yes | head -c 1000000 > ") + name);
    run(std::string("rm ") + name);
  }
  CHECK(eventually([&] { return kilobytes_stored() < 1500; }));
  undo({"--since", "r1"});
  CHECK(box.bare("cat a b c | wc -c").out == "3000000\n");
}

TEST_CASE_METHOD(Undoing, "an append is kept as a length, until the old bytes come within reach") {
  box.prepare("seq 200000 > log");
  const std::string before = tree();
  const std::string then = GENERATE(
      "", "os.ftruncate(fd, 5)", "import fcntl; fcntl.fcntl(fd, fcntl.F_SETFL, 0); os.pwrite(fd, b'x', 0)",
      "import ctypes; assert ctypes.CDLL(None).fallocate(fd, 3, ctypes.c_long(0), ctypes.c_long(4096)) == 0",
      "open('log', 'r+').write('x')", "os.unlink('log')", "os.rename('log', 'old')");
  CAPTURE(then);
  const std::string id =
      run(act("fd = os.open('log', O_WRONLY | os.O_APPEND); os.write(fd, b'more')\n" + then));
  CHECK((kilobytes_stored() < 100) == (then.empty() || then.starts_with("os.rename")));
  const std::string after = tree();
  undo({id});
  CHECK(tree() == before);
  redo({id});
  CHECK(tree() == after);
}

TEST_CASE_METHOD(
    Undoing, "a removed file that is open elsewhere is moved to the store, and lost if it changes there") {
  box.prepare("seq 200000 > pack");
  const std::string inode = box.bare("stat -c %i pack").out;
  Child editor = box.start_bare("exec 3<> pack; echo; read line; printf \"$line\" >&3");
  editor.read_line();
  const std::string id = run("rm pack");
  CHECK(box.bare("stat -c %i " + store + "/" + id + "/1").out == inode);
  const bool is_changed = GENERATE(false, true);
  editor.finish(is_changed ? "x\n" : "\n");
  is_changed ? check_refusal(id, "a program that had it open has changed it") : undo({id});
  CHECK(has("pack") == !is_changed);
}

TEST_CASE_METHOD(Undoing, "the session that uses most gives way, and what redo needs stays", "[promise-9]") {
  undo({run("echo made > f", open_session(box, "big"))});
  const std::string small = run("touch g", open_session(box, "small"));
  const Words big{run("touch h", {"--session", "big"}), run("touch i", {"--session", "big"})};
  box.ctl({"shutdown"});
  // The journals are holes, and take no room.
  box.prepare("truncate -s 5G " + journal_of(big[0]) + " " + journal_of(big[1]));
  box.daemon();
  CHECK(eventually([&] { return !exists(journal_of(big[0])); }));
  CHECK(exists(journal_of(big[1])));
  undo({small});
  redo({"r1"});
  CHECK(text_of("f") == "made\n");
}

TEST_CASE_METHOD(Undoing, "what is kept for undo expires") {
  const std::string lasting = run("touch f", open_session(box, "plain"));
  const std::string brief = run("touch g", box.policy(R"({"undo": {"maxDays": 0}})"));
  REQUIRE(eventually([&] { return !exists(store + "/" + brief); }));
  CHECK_THAT(box.ctl({"undo", brief}).err, mentions("has expired"));
  undo({lasting});
  CHECK(!has("f"));
}

TEST_CASE_METHOD(Undoing, "an undo store that cannot be written fails no call", "[promise-3]") {
  run("echo old | tee edited gone moved");
  box.prepare("chmod 500 " + store);
  const Finished ran = box.run("echo run > edited && rm gone && mv moved there && mkdir d && ls");
  CHECK(ran.out == "d\nedited\nthere\n");
  CHECK(ran.result["undo"].text() == "partly");
  CHECK_THAT(box.ctl({"undo", ran.result["run"].text()}).err, mentions("could not be stored"));
}

TEST_CASE_METHOD(Undoing, "an undo store that fills up fails no call", "[promise-3]") {
  box.prepare("yes | head -c 200000 > big; echo old > small");
  Child running = box.start_run("echo $PPID; read; echo run > big && rm small && touch {1..1000}");
  // A limit on the size of the warden's files stands in for a full disk: a copy fails, and then the journal.
  box.prepare("prlimit --fsize=10000 --pid " + running.read_line());
  const Finished ran = running.finish("\n");
  CHECK(ran.status == 0);
  CHECK(ran.result["undo"].text() == "partly");
  const Finished undone = box.ctl({"undo", ran.result["run"].text(), "--force"});
  CHECK(undone.status == 1);
  CHECK_THAT(undone.err, mentions("only partly undoable"));
  CHECK(text_of("big") + text_of("small") == "run\nold\n");
}

TEST_CASE_METHOD(Undoing, "what is kept for undo is private, whatever the command's umask") {
  box.prepare("echo old > f");
  const std::string id = run("umask 777; echo run > f");
  CHECK(box.bare("cd " + store + "; stat -c %a . " + id + " " + journal_of(id)).out == "700\n700\n600\n");
  for (const std::string& text : {"ls " + store, "cat " + journal_of(id), "touch " + journal_of(id)}) {
    CHECK(box.run(text).status != 0);
    CHECK(box.bare(text).status == 0);
  }
  CHECK(box.run("sbxctl undo " + id).status != 0);
  undo({id});
  CHECK(text_of("f") == "old\n");
}

TEST_CASE_METHOD(Undoing, "undo data of format 1 is read, and that of a later format is refused") {
  box.daemon();
  box.environment["KEPT"] = store + "/r41";
  box.environment["FIXTURE"] = stage().tools + "/undo-v1";
  box.prepare(R"(umask 077; mkdir -p "$KEPT"; umask 022; cp "$FIXTURE-1" "$KEPT/1"
sed "s|/WORKSPACE|$PWD|" "$FIXTURE-journal" > "$KEPT/journal"
echo after > edited; touch -d @1100000000 edited made undone)");
  CHECK(changes({"r41"}) == Words{"modified edited", "removed folder", "removed folder/link", "removed huge",
                                  "created made", "created undone"});
  const Finished undone = box.ctl({"undo", "r41", "."});
  CHECK(undone.status == 1);
  CHECK_THAT(undone.out, mentions("huge: its content was not kept"));
  CHECK(box.bare("ls; cat folder/link; stat -c '%a %Y' edited; stat -c %a folder").out ==
        "edited\nfolder\nundone\nbefore\n600 1000000000\n750\n");
  box.prepare("sed -i '1s/:1,/:3,/' " + journal_of("r41"));
  CHECK_THAT(box.ctl({"undo", "r41"}).err, mentions("from a newer sbx"));
}

/// The shell text makes runs in the store, of which all but r1 are exactly at a limit.
void check_only_the_first_goes(Undoing& scene, const std::string& text, const std::string& left) {
  scene.box.prepare("umask 077; mkdir -p " + scene.store + "; cd " + scene.store + "; " + text);
  scene.box.daemon();
  CHECK(eventually([&] { return !exists(scene.store + "/r1"); }));
  scene.box.ctl({"shutdown"});
  CHECK(scene.box.bare("ls " + scene.store + " | wc -l").out == left + "\n");
}

TEST_CASE_METHOD(Undoing, "the undo store holds 8 GiB", "[stated-limits]") {
  // The journals are holes, and take no room.
  check_only_the_first_goes(*this, "mkdir r{1..3}; echo > r1/journal; truncate -s 4G r{2,3}/journal", "2");
}

TEST_CASE_METHOD(Undoing, "the undo store holds 10,000 runs", "[.long][stated-limits]") {
  check_only_the_first_goes(*this, "mkdir r{1..10001}", "10000");
}

/// Python that enters a directory, so deep that `name` in it has a path of this size.
std::string descend(std::size_t size) {
  return "while (left := " + std::to_string(size) + R"( - len(os.getcwd()) - 1) > 250:
    os.makedirs('d' * 200, exist_ok=True); os.chdir('d' * 200)
name = 'n' * left
)";
}

TEST_CASE_METHOD(Undoing, "undo notes a path of 4,095 bytes", "[stated-limits]") {
  const std::size_t size = GENERATE(4095U, 4096U, 5000U);
  const std::string change = GENERATE("open(name[1:] + 'x', 'w')", "open(name, 'w')", "os.chmod(name, 0o600)",
                                      "os.unlink(name)", "os.rename(name, name[1:] + 'x')");
  CAPTURE(size, change);
  box.prepare(act(descend(size) + "open(name, 'w').write('old')"));
  const auto listing = [&] { return box.bare("find . -type f -printf '%f %m %s'").out; };
  const std::string before = listing();
  const Finished ran = box.run(act(descend(size) + change));
  CHECK(ran.out == "ok\n");
  CHECK(ran.result["undo"].text() == (size == 4095 ? "whole" : "partly"));
  const Finished undone = box.ctl({"undo", ran.result["run"].text()});
  CHECK((listing() == before) == (size == 4095));
  CHECK_THAT(undone.err, !mentions("damaged"));
  box.prepare("rm -rf d*");
}

TEST_CASE_METHOD(Undoing, "undo writes 256 MiB of journal", "[.long][stated-limits]") {
  // Each path has two lines of a little over 4,000 bytes.
  const int paths = GENERATE(30'000, 34'000);
  const Finished ran =
      box.run(act(descend(4000) + "for n in range(" + std::to_string(paths) +
                  "):\n os.symlink('x', name[5:] + '%05d' % n)\n if n % 1000 == 0: print()"));
  CHECK(ran.result["undo"].text() == (paths == 30'000 ? "whole" : "partly"));
  CHECK(box.bare("grep -rqF '256 MiB' ~/.local/state/sbx").status == (paths == 30'000 ? 1 : 0));
}

}  // namespace
}  // namespace sbx::test
