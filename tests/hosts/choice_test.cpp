#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

TEST_CASE("the best back end that a restricted host allows is chosen, a weaker one only with consent",
          "[promise-1][promise-2]") {
  const auto [limits, chosen] = GENERATE(table<std::string, std::string>({{"no-namespaces", "warden"},
                                                                          {"docker", "warden"},
                                                                          {"listener-taken", "bubblewrap"},
                                                                          {"no-landlock", "bubblewrap"}}));
  CAPTURE(limits);
  Sandbox box;
  box.host_limits = limits;
  if (chosen == "bubblewrap") {
    const Finished refused = box.bare("sbxctl run -c 'touch inside'; s=$?; sbxctl shutdown; exit $s");
    CHECK(refused.status == 125);
    CHECK_THAT(refused.err, mentions(R"("fallbackBackend": "bubblewrap")"));
    CHECK_FALSE(exists(box.workspace + "/inside"));
    write_file(box.home + "/.config/sbx/policy.json", R"({"fallbackBackend": "bubblewrap"})");
  }
  // The shell keeps the listener open for as long as sbx runs.
  const Finished ran = box.bare("sbxctl run --result ../result -c 'touch inside $OUTSIDE/new'; exit $?");
  CAPTURE(ran.err);
  CHECK(ran.status == 1);
  CHECK(Json(read_file(box.root + "/result"))["backend"].text() == chosen);
  CHECK(exists(box.workspace + "/inside"));
  CHECK_FALSE(exists(box.outside + "/new"));
}

TEST_CASE("nothing runs where no back end works, or the one that is named does not", "[promise-1]") {
  const auto [limits, options] =
      GENERATE(table<std::string, std::string>({{"no-landlock,no-namespaces", ""},
                                                {"listener-taken,no-namespaces", ""},
                                                {"no-landlock,docker", ""},
                                                {"no-landlock", "--backend warden"},
                                                {"listener-taken", "--backend warden"},
                                                {"no-namespaces", "--backend bubblewrap"},
                                                {"docker", "--backend bubblewrap"}}));
  CAPTURE(limits, options);
  Sandbox box;
  box.host_limits = limits;
  const Finished ran = box.bare("sbxctl run " + options + " -c 'touch inside'; exit $?");
  CHECK(ran.status == 125);
  CHECK_THAT(ran.err, mentions("nothing was run") && mentions("does not work here"));
  CHECK_FALSE(exists(box.workspace + "/inside"));
}

}  // namespace
}  // namespace sbx::test
