#include "daemon/report/run_facts.hpp"

#include "tests/catch.hpp"
#include "tests/unit/support/failure.hpp"
#include "tests/unit/support/fake_account.hpp"

namespace sbx {
namespace {

struct Facts {
  void exit_with(int status) { facts.ending = report::Exited{status << 8, 0}; }
  void refuse(Evidence evidence = Evidence::gate, Relevance relevance = Relevance::always) {
    Violation violation{Kind::file, "write", "/srv/a", "outside the writable roots", Obstacle::no_rule};
    violation.evidence = evidence;
    facts.violations.add(violation, relevance);
  }
  [[nodiscard]] RunResult result() const { return result_of(facts, policy); }

  Policy policy = FakeAccount().resolve();
  RunFacts facts{.backend = "warden", .sees_every_refusal = true, .keeps_changes = true, .attempts = 1};
};

TEST_CASE_METHOD(Facts, "a run is clean only if all of it was watched", "[promise-4]") {
  exit_with(0);
  CHECK(result().verdict == Verdict::clean);
  CHECK(result().notice.empty());
  SECTION("its back end misses refusals") { facts.sees_every_refusal = false; }
  SECTION("reports were lost") { facts.misses_evidence = true; }
  SECTION("it ran outside") { facts.is_outside = true; }
  SECTION("its supervisor died") { facts.ending = Lost{}; }
  CHECK(result().verdict == Verdict::unknown);
}

TEST_CASE_METHOD(Facts, "a proven refusal makes the verdict, and a guess from the output does not",
                 "[promise-4]") {
  exit_with(1);
  facts.sees_every_refusal = false;
  const Evidence evidence = GENERATE(Evidence::gate, Evidence::output);
  refuse(evidence);
  CHECK(result().verdict == (evidence == Evidence::gate ? Verdict::denied : Verdict::unknown));
  CHECK(result().notice == Holding{"/srv/a"});
  CHECK(contains(result().writable, "/home/u/app"));
}

TEST_CASE_METHOD(Facts, "some refusals count only in a run that failed") {
  refuse(Evidence::gate, Relevance::if_failed);
  exit_with(0);
  CHECK(result().violations.empty());
  exit_with(1);
  CHECK(result().violations.size() == 1);
}

TEST_CASE_METHOD(Facts, "the cause for which sbx ended a run is its outcome") {
  exit_with(0);
  facts.cause = Outcome::timed_out;
  CHECK(result().outcome == Outcome::timed_out);
  CHECK(result().exit_code == 124);
}

TEST_CASE_METHOD(Facts, "a lost run can be undone only in part, and one that never started was confined") {
  CHECK(result().undo == Undoable::partly);
  facts.ending = Withheld{};
  facts.attempts = 0;
  facts.is_outside = true;
  CHECK(result().confined);
  CHECK(result().undo == Undoable::unchanged);
}

}  // namespace
}  // namespace sbx
