#include "protocol/rpc/wall_time.hpp"

#include <ctime>

#include "tests/catch.hpp"

namespace sbx {
namespace {

constexpr WallTime now = 1'769'851'800'250;

std::string parsed(std::string_view text) {
  const auto time = parse_time(text, now);
  return time ? format_time(*time) : "nothing";
}

}  // namespace

TEST_CASE("a duration is seconds or a row of units", "[protocol]") {
  CHECK(parse_duration("0") == 0);
  CHECK(parse_duration("90") == 90);
  CHECK(parse_duration("15m") == 900);
  CHECK(parse_duration("1w1d1h1m1s") == 694'861);
  CHECK(parse_duration("4294967295w") == 4'294'967'295 * 604'800);
  for (const std::string text : {"", "m", "-1s", "+1s", "1.5h", "1h30", "1 h", "1H", "1ms", "4294967296"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_duration(text).has_value());
  }
}

TEST_CASE("a time is an age or a date", "[protocol]") {
  CHECK(parsed("0") == "2026-01-31T09:30:00.250Z");
  CHECK(parsed("1h30m") == "2026-01-31T08:00:00.250Z");
  CHECK(parsed("4294967295w") == "1970-01-01T00:00:00.250Z");
  CHECK(parsed("1969-12-31T23:59:58.290Z") == "1969-12-31T23:59:58.290Z");
  CHECK(parsed("2024-02-29Z") == "2024-02-29T00:00:00.000Z");
  CHECK(parsed("2026-01-02 03:04Z") == "2026-01-02T03:04:00.000Z");
  CHECK(parsed("2026-01-02T03:04:05.6Z") == "2026-01-02T03:04:05.600Z");
  CHECK(parsed("2026-01-02T03:04:05.007999Z") == "2026-01-02T03:04:05.007Z");
}

TEST_CASE("a time without a zone is local", "[protocol]") {
  const std::time_t seconds = parse_time("2026-07-01T09:30", now).value() / 1000;
  std::tm local{};
  ::localtime_r(&seconds, &local);
  CHECK((local.tm_mday == 1 && local.tm_hour == 9 && local.tm_min == 30));
}

TEST_CASE("what is no time is refused", "[protocol]") {
  for (const std::string text : {"", "Z", ".", "yesterday", "2026-13-01", "2026-01-02T25:00", "2026-01-02T03",
                                 "2026-01-02T03:04:05.x", "2026-01-02T03:04+01:00"}) {
    CAPTURE(text);
    CHECK(parsed(text) == "nothing");
  }
}

}  // namespace sbx
