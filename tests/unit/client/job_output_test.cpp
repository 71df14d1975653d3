// Keeping a job's output, and searching it.

#include <random>

#include "client/output_search.hpp"
#include "daemon/jobs/job_log.hpp"
#include "tests/catch.hpp"

namespace sbx {

TEST_CASE("a job's log is the end of all that was added", "[jobs]") {
  std::mt19937 random(GENERATE(1U, 2U));
  const auto below = [&](std::int64_t bound) { return static_cast<std::int64_t>(random()) % bound; };
  JobLog log;
  std::string all;
  CHECK(log.read(0, 10).empty());
  for (int round = 0; std::ssize(all) < 2 * JobLog::capacity; ++round) {
    const std::int64_t to_next_block = 65'536 - (log.end() % 65'536);
    const std::int64_t size = round % 3 == 0 ? to_next_block : below(round % 3 == 1 ? 10 : 300'000);
    const std::string bytes(static_cast<std::size_t>(size), static_cast<char>(round));
    log.add(bytes);
    all += bytes;
    REQUIRE(log.end() == std::ssize(all));
    REQUIRE(log.end() - log.start() == std::min(log.end(), JobLog::capacity));
    for (const std::int64_t offset : {log.start(), log.end(), log.start() + below(log.end() - log.start())}) {
      const auto limit = static_cast<std::size_t>(below(200'000));
      const bool is_same = log.read(offset, limit) == all.substr(static_cast<std::size_t>(offset), limit);
      REQUIRE(is_same);
    }
  }
}

TEST_CASE("one write beyond a log's capacity leaves its end", "[jobs]") {
  JobLog log;
  log.add(std::string(100'000, 'a') + std::string(JobLog::capacity, 'b'));
  CHECK(log.start() == 100'000);
  CHECK(log.read(log.start(), 2) == "bb");
}

TEST_CASE("a search finds its line wherever the output is split", "[jobs]") {
  const std::string output = "not ready\r\n\x1b[32mready\x1b[0m on 80\nready on 81\n";
  for (std::size_t split = 0; split <= output.size(); ++split) {
    OutputSearch search("^ready on [0-9]+$");
    auto line = search.add(output.substr(0, split));
    if (!line) line = search.add(output.substr(split));
    CHECK(line.value_or("") == "ready on 80");
  }
}

TEST_CASE("a search sees a prompt before its line ends", "[jobs]") {
  CHECK(OutputSearch(">>> ").add("Python\n>>> ").value_or("") == ">>> ");
  CHECK_FALSE(OutputSearch("one.two").add("one\ntwo\n").has_value());
}

TEST_CASE("a search goes on through a line without end", "[jobs]") {
  OutputSearch search("ready");
  CHECK_FALSE(search.add(std::string(100'000, '.') + "rea").has_value());
  const std::string line = search.add("dy").value_or("");
  CHECK(line.ends_with(".ready"));
  CHECK(line.size() < 20'000);
}

TEST_CASE("a search needs a regular expression", "[jobs]") {
  CHECK_THROWS_AS(OutputSearch("("), std::invalid_argument);
  CHECK_NOTHROW(OutputSearch("\\("));
}

}  // namespace sbx
