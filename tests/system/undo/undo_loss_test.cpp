#include "policy/text.hpp"
#include "tests/system/undo/undo_fixture.hpp"

namespace sbx::test {
namespace {

constexpr const char* commit = "git add -A; git -c user.name=u -c user.email=u@example.org commit -q -m ";

/// Files' times come from a clock that ticks only every few milliseconds.
void await_later_time(Sandbox& box) {
  box.prepare(
      "touch $OUTSIDE/then; sleep 0.03; until touch $OUTSIDE/now; [ $OUTSIDE/now -nt $OUTSIDE/then ]; do :; "
      "done");
}

TEST_CASE("undo leaves the objects that a later commit needs") {
  const bool is_new = GENERATE(false, true);
  const bool used_since = GENERATE(false, true);
  CAPTURE(is_new, used_since);
  Undoing work;
  work.box.prepare(std::string("echo a > a; ") + commit + "first");
  const std::string before = work.tree();
  const std::string enter = is_new ? "git init -q inner; cd inner; " : "";
  const std::string run = work.run(enter + "echo b > b; " + commit + "agent");
  if (used_since) work.box.prepare(enter + "echo c > c; " + commit + "mine");
  CHECK(work.box.ctl({"undo", run}).status == (used_since ? 1 : 0));
  if (!used_since) {
    CHECK(work.tree() == before);
    return;
  }
  const Finished read = work.box.bare(std::string(is_new ? "cd inner; " : "") +
                                      "git fsck --no-reflogs >&2 && git show HEAD~:b");
  CAPTURE(read.err);
  CHECK(read.out == "b\n");
}

TEST_CASE("undo moves back what a run brought in from a place that is left out") {
  Undoing work;
  work.box.prepare("mkdir data; echo only > data/db");
  await_later_time(work.box);
  const std::string run = work.run("mv data/db db; echo new > data/made; mv data/made made",
                                   work.box.policy(R"({"undo": {"exclude": ["data"]}})"));
  work.undo({run});
  CHECK(work.text_of("data/db") == "only\n");
  for (const char* gone : {"db", "made", "data/made"}) CHECK_FALSE(work.has(gone));
}

TEST_CASE("undo brings back more files than one folder of the store holds") {
  Undoing work;
  work.box.prepare(
      "for set in removed written moved; do mkdir $set; for n in $(seq 300); do echo $set$n > $set/$n; done; "
      "done");
  const std::string before = work.tree();
  const std::string run = work.run(
      "umask 777; rm -r removed; for f in written/*; do echo > $f; done; mv moved elsewhere; touch "
      "elsewhere/1");
  CHECK(exists(work.store + "/" + run + "/d3/100"));
  work.undo({run});
  CHECK(work.tree() == before);
}

TEST_CASE("undo does not remove the only copy, and a forced one keeps it", "[promise-9]") {
  Undoing work;
  work.box.prepare("seq 400000 > data");
  const Finished ran = work.box.run("gzip data", work.box.policy(R"({"undo": {"maxMegabytes": 1}})"));
  CHECK_THAT(ran.err, mentions("Undo could not keep what " + work.box.workspace + "/data held"));
  const std::string id = ran.result["run"].text();
  work.check_refusal(id, "data: its content was not kept");
  work.box.ctl({"undo", id, "--force"});
  CHECK(!work.has("data.gz"));
  work.redo({id});
  CHECK(work.box.bare("zcat data.gz | wc -l").out == "400000\n");
}

TEST_CASE("an undo that cannot keep what it would overwrite changes nothing", "[promise-9]") {
  Undoing work;
  work.box.prepare("echo old > f");
  const std::string id = work.run("touch a; seq 100000 > f");
  const std::string after = work.tree();
  CHECK_THAT(work.box.bare("trap '' XFSZ; ulimit -f 100; sbxctl undo " + id).err, mentions("for a redo"));
  CHECK(work.tree() == after);
  work.undo({id});
}

TEST_CASE("undo knows whose change it is", "[promise-4]") {
  Undoing work;
  work.box.prepare("echo old > f");
  SECTION("another session writes while the run has the file open") {
    Child first = work.box.start_run("exec 3>> f; echo first >&3; echo; read");
    first.read_line();
    const std::string second = work.run("echo second >> f", open_session(work.box, "other"));
    work.check_refusal(first.finish("\n").result["run"].text(), "another program changed it during the run");
    work.check_refusal(second, "another program changed it during the run");
  }
  SECTION("an edit keeps size and time") {
    const std::string size = GENERATE("4", "5000000");
    const std::string id = work.run("yes run | head -c " + size + " > f");
    await_later_time(work.box);
    work.box.prepare("touch -r f $OUTSIDE/time; yes you | head -c " + size +
                     " > f; touch -r $OUTSIDE/time f");
    work.check_refusal(id, "f: it has changed since the run");
  }
  SECTION("a file is only saved again") {
    const std::string id = work.run("echo run > f");
    work.box.prepare("echo run > new; mv new f");
    work.undo({id});
  }
  SECTION("a later run was undone") {
    const std::string first = work.run("seq 1000000 > f");
    work.undo({work.run("rm f")});
    work.undo({first});
    CHECK(work.text_of("f") == "old\n");
  }
}

TEST_CASE("undo covers the user's files in /tmp and in caches, and not the session's") {
  Undoing work;
  const std::string root = GENERATE("/tmp", "~/.npm/_cacache");
  work.box.environment["D"] =
      std::string(trim(work.box.bare("mkdir -p " + root + "; mktemp -dp " + root).out));
  work.box.prepare("echo mine | tee $D/{gone,edited,moved}");
  CHECK(work.box.run("echo made > $D/made").result["undo"].text() == "unchanged");
  CHECK(work.box.run("echo again > $D/made; rm $D/made").result["undo"].text() == "unchanged");
  work.undo({work.run("cd $D; rm gone; echo run > edited; mv moved there")});
  CHECK(work.box.bare("cd $D; ls; cat *; rm -r $D").out == "edited\ngone\nmoved\nmine\nmine\nmine\n");
}

}  // namespace

}  // namespace sbx::test
