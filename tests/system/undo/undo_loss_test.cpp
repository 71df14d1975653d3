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
  const std::string run =
      work.run("umask 777; rm -r removed; for f in written/*; do echo > $f; done; mv moved elsewhere");
  CHECK(exists(work.store + "/" + run + "/d3/100"));
  work.undo({run});
  CHECK(work.tree() == before);
}

}  // namespace

}  // namespace sbx::test
