#include <algorithm>

#include "tests/support/commands.hpp"

namespace sbx::test {
namespace {

Words for_model(const Words& options = {}) { return options + Words{"--for-model"}; }

std::string saved_file(const Finished& ran) { return ran.result["output"]["file"].text(); }

TEST_CASE("short output for a model is whole, in order and without escapes") {
  Sandbox box;
  const std::string text = R"(printf '\033[31mred\033[0m\n'; echo error >&2; echo last; exit 3)";
  const Finished ran = box.run(text, for_model());
  CHECK(ran.status == 3);
  CHECK(ran.out == "red\nerror\nlast\n");
  CHECK(ran.err.empty());
  CHECK_FALSE(ran.result["output"]["truncated"].flag());
  CHECK(read_file(saved_file(ran)) == "\033[31mred\033[0m\nerror\nlast\n");
  const Finished plain = box.run(text);
  CHECK(plain.out == "\033[31mred\033[0m\nlast\n");
  CHECK_FALSE(plain.result.has("output"));
  CHECK(box.run("true", for_model()).result["output"]["totalBytes"].integer() == 0);
}

TEST_CASE("long output for a model keeps its head and tail, and all of it is saved") {
  Sandbox box;
  const std::string whole = box.bare("seq 500000").out;
  const Finished ran = box.run("seq 500000", for_model());
  CHECK(ran.out.starts_with("1\n2\n"));
  CHECK(ran.out.ends_with("499999\n500000\n"));
  const auto lines = std::ranges::count(ran.out, '\n');
  CHECK(lines <= 1000);
  const Json output = ran.result["output"];
  CHECK(output["truncated"].flag());
  CHECK(output["totalLines"].integer() == 500'000);
  CHECK(output["totalBytes"].integer() == std::ssize(whole));
  CHECK(output["omittedLines"].integer() == 500'000 - (lines - 1));
  CHECK_THAT(ran.out, mentions("left out"));
  CHECK_THAT(ran.err, mentions("All of it is in " + saved_file(ran)));
  CHECK((read_file(saved_file(ran)) == whole));
}

TEST_CASE("each limit on output has a default and can be set") {
  Sandbox box;
  const std::string wide = "yes $(printf %0100d 0) | head -n 900";
  CHECK(box.run(wide, for_model()).out.size() <= 40'000);
  CHECK(box.run(wide, {"--max-bytes", "100000"}).out.size() == 90'900);
  CHECK(box.run(wide, {"--max-bytes", "500"}).out.size() <= 500);
  CHECK(std::ranges::count(box.run("seq 100", {"--max-lines", "5"}).out, '\n') == 5);

  const std::string accents = R"(printf '\303\251%.0s' {1..3000})";
  for (const auto& [options, most] : {std::pair{for_model(), 2000}, {Words{"--max-line-length", "41"}, 41}}) {
    const Finished ran = box.run(accents, options);
    const auto characters = std::ranges::count(ran.out, '\303');
    CHECK(characters <= most);
    CHECK(characters > most / 2);
    CHECK(std::ranges::count(ran.out, '\251') == characters);
    CHECK(ran.result["output"]["shortenedLines"].integer() == 1);
  }
  for (const char* limit : {"2", "-1", "many", "1000001"}) {
    const Finished refused = box.ctl({"run", "--max-lines", limit, "-c", "touch made"});
    CHECK(refused.status == 125);
    CHECK_THAT(refused.err, mentions("--max-lines takes a whole number from 3 to 1000000"));
  }
  CHECK_FALSE(exists(box.workspace + "/made"));
}

TEST_CASE("saved output is readable by its session alone, and goes with it", "[promise-2][promise-6]") {
  const std::string profile = GENERATE("workspace", "strict");
  CAPTURE(profile);
  Sandbox box;
  const Words mine = open_session(box, "mine", {"--profile", profile});
  const Words other = open_session(box, "other", {"--profile", profile});
  const std::string file = saved_file(box.run("echo text", for_model(mine)));
  CHECK(box.run("cat " + file, mine).out == "text\n");
  CHECK(box.run("cat " + file, other).refusals() == Words{"read " + file});
  CHECK(box.run("ln -sf $OUTSIDE/note " + file, mine).verdict() == "denied");
  CHECK(box.run("echo more >> " + file, mine).verdict() == "denied");
  CHECK(read_file(file) == "text\n");
  administer(box, {"session", "close", "mine"});
  CHECK_FALSE(exists(file));
}

TEST_CASE("a daemon removes the output that a dead one had saved", "[promise-6]") {
  Sandbox box;
  const std::string file = saved_file(box.run("echo text", for_model()));
  kill_daemon(box);
  REQUIRE(exists(file));
  box.daemon();
  CHECK(eventually([&] { return !exists(file); }));
}

TEST_CASE("a run for a model that is cut short still gives what it printed") {
  Sandbox box;
  Child run = box.start_run("echo first; touch began; sleep 1000", for_model({"--session", "app"}));
  REQUIRE(eventually([&] { return exists(box.workspace + "/began"); }));
  administer(box, {"session", "close", "app"});
  const Finished ran = run.finish();
  CHECK(ran.outcome() == "cancelled");
  CHECK(ran.out == "first\n");
}

TEST_CASE("a run for a model returns though a job keeps its output open, or it was refused") {
  Sandbox box;
  const Words options = for_model(open_with_commands(box, R"("deny": ["rm *"])"));
  CHECK(box.run("sleep 1000 & echo first", options).out == "first\n");
  check_withheld(box.run("rm file", options), "never");
}

}  // namespace
}  // namespace sbx::test
