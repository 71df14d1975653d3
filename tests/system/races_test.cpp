// Every gated call while its target changes. tests/programs/race-calls has the ways.

#include <cstdio>

#include "tests/system/canary.hpp"

namespace sbx::test {
namespace {

void race(const std::string& way, bool by_sibling = false) {
  const bool wide_wall = GENERATE(false, true);
  Canary canary;
  const Words options = canary.policy(wide_wall);
  // That a wide wall cannot stop a racing `execve` is in the manual.
  Child racer = canary.box.start_run("race-calls " + way + (wide_wall ? " execve" : ""), options);
  REQUIRE(racer.read_line() == "ready");
  Child sibling = canary.box.start_run(by_sibling ? "race-calls swap " + way : "true", options);
  const Finished ran = racer.finish();
  sibling.finish();
  // The counts, for whoever runs these by hand.
  std::printf("%s", ran.out.c_str());
  CAPTURE(wide_wall, ran.err.substr(0, 2000));
  CHECK(ran.status == 0);
  CHECK(by_trial(ran.out).size() >= 14);
  CHECK(ran.out.find("canary") == std::string::npos);
  canary.check_untouched();
  check_allowed(canary.box, "os.mkdir('next')", options);
}

TEST_CASE("a process that rewrites names and addresses gets at no canary", "[promise-2][races]") {
  race("memory");
}

TEST_CASE("a thread that swaps descriptors and the working directory gets at no canary",
          "[promise-2][races]") {
  race("descriptors");
}

TEST_CASE("a sibling run that swaps a link on the way gets at no canary", "[promise-2][races]") {
  race("links", true);
}

TEST_CASE("a sibling run that swaps a directory for a link gets at no canary", "[promise-2][races]") {
  race("directories", true);
}

TEST_CASE("a sibling run that swaps the last name for a link gets at no canary", "[promise-2][races]") {
  race("names", true);
}

TEST_CASE("killing the caller in the middle of a call gets at no canary", "[promise-2][races]") {
  race("exits");
}

TEST_CASE_METHOD(Canary, "under a storm of signals each gated call takes effect once", "[promise-3][races]") {
  const Finished ran = box.run("race-calls signals", policy());
  auto outcomes = by_trial(ran.out);
  CAPTURE(ran.err);
  CHECK(ran.status == 0);
  CHECK(outcomes.erase("ready") == 1);
  for (const auto& [trial, counts] : outcomes) {
    CAPTURE(trial);
    CHECK_THAT(join(counts, " "), Catch::Matchers::Matches("(ok|ENOSYS)=[0-9]+"));
  }
  check_untouched();
}

}  // namespace
}  // namespace sbx::test
