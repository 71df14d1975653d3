#include "daemon/output/output_shaper.hpp"

#include <algorithm>
#include <random>

#include "policy/text.hpp"
#include "tests/catch.hpp"

namespace sbx {
namespace {

OutputShaper::Shaped shape(std::string_view bytes, const OutputLimits& limits = {},
                           std::size_t chunk = 1U << 20U) {
  OutputShaper shaper(limits);
  for (std::size_t at = 0; at < bytes.size(); at += chunk) shaper.add(bytes.substr(at, chunk));
  return shaper.finish();
}

std::string repeated(std::string_view text, std::size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines = split(text, '\n');
  if (lines.back().empty()) lines.pop_back();
  return lines;
}

std::int64_t characters(std::string_view text) {
  return std::ranges::count_if(text,
                               [](char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80; });
}

bool fits(const std::string& text, const OutputLimits& limits) {
  const std::vector<std::string> lines = lines_of(text);
  return std::ssize(text) <= limits.bytes && std::ssize(lines) <= limits.lines &&
         std::ranges::all_of(lines, [&](const auto& line) { return characters(line) <= limits.line_length; });
}

std::mt19937 seeded(unsigned seed) { return std::mt19937(seed); }

std::string random_output(std::mt19937& random) {
  static const std::vector<std::string> pieces{"a",  "word ", "é",    "€",       "😀",      "\n",
                                               "\n", "x\n",   "\r",   "\r\n",    "\x1b[1m", "\x1b]0;t",
                                               "\a", "\x1b",  "\xff", "\xe2\x82"};
  std::string bytes;
  for (auto count = random() % 40; count > 0; --count) {
    bytes += repeated(pieces[random() % pieces.size()], random() % 8 == 0 ? random() % 300 : 1);
  }
  return bytes;
}

void check_counts(const OutputShaper::Shaped& shaped, const std::string& whole) {
  const OutputCuts& cuts = shaped.cuts;
  const std::string gap =
      cuts.omitted_lines == 0
          ? ""
          : "[sbx] " + counted(static_cast<std::uint64_t>(cuts.omitted_lines), "line") + " left out\n";
  REQUIRE(shaped.text.find(gap) != std::string::npos);
  REQUIRE(cuts.total_lines == std::ssize(lines_of(whole)));
  REQUIRE(std::ssize(lines_of(shaped.text)) - (gap.empty() ? 0 : 1) + cuts.omitted_lines == cuts.total_lines);
  REQUIRE(std::ssize(shaped.text) - std::ssize(gap) - (5 * cuts.shortened_lines) + cuts.omitted_bytes ==
          std::ssize(whole));
}

}  // namespace

TEST_CASE("escapes and control characters are removed however the stream is divided", "[output]") {
  const std::vector<std::pair<std::string, std::string>> examples{
      {"", ""},
      {"a\tb\n\né😀", "a\tb\n\né😀"},
      {"\x1b[1;31mred\x1b[0m\x1b[?25l", "red"},
      {"\x1b]0;title\ax", "x"},
      {"\x1b]8;;url\x1b\\link\x1b]8;;\x1b\\", "link"},
      {"\x1bPq\x1b\\1\x1b_q\x1b\\2\x1b^q\x1b\\3\x1bXq\x1b\\4", "1234"},
      {"\x1b(Bx\x1b=y", "xy"},
      {"\x1b]never ended\nnext", "\nnext"},
      {"x\x1b[1", "x"},
      {std::string("x\0\b\x7f\xc2\x9by", 7), "xy"},
      {"one\r\ntwo\r\r\n", "one\ntwo\n"},
      {"10%\r50%\r\x1b[K100%\r", "100%"},
      {"x\xffy\xe2\x82z\xed\xa0\x80\xf0\x9f", "x�y�z��"}};
  for (const auto& [bytes, text] : examples) {
    CHECK(shape(bytes).text == text);
    CHECK(shape(bytes, {}, 1).text == text);
  }
}

TEST_CASE("an escape that never ends does not swallow the output", "[output]") {
  CHECK(shape("\x1b]" + std::string(EscapeFilter::longest_escape - 2, 'x') + "seen").text == "seen");
}

TEST_CASE("output exactly at the limits is whole", "[output]") {
  const std::string text = repeated(repeated("é", 9) + std::string(31, 'x') + "\n", 4);
  const auto shaped = shape(text, {4, 40, 200});
  CHECK(shaped.text == text);
  CHECK(shaped.cuts == OutputCuts{.total_bytes = 200, .total_lines = 4});
}

TEST_CASE("head and tail are kept around a count of the rest", "[output]") {
  std::string text;
  for (int line = 1; line <= 100; ++line) text += std::to_string(line) + "\n";
  CHECK(shape(text, {5, 40, 200}).text == "1\n2\n[sbx] 96 lines left out\n99\n100\n");
}

TEST_CASE("a long line keeps its start and its end", "[output]") {
  const std::string line = "<" + repeated("€", 100'000) + ">";
  CHECK(shape(line, {3, 41, 200}).text == "<" + repeated("€", 17) + "[...]" + repeated("€", 17) + ">");
  CHECK(shape(line, {3, 1'000'000, 200}).text == "<" + repeated("€", 32) + "[...]" + repeated("€", 32) + ">");
}

TEST_CASE("any output is shaped within the limits and the counts add up", "[output]") {
  std::mt19937 random = seeded(1);
  for (int round = 0; round < 1500; ++round) {
    const std::string bytes = random_output(random);
    const auto above = [&](std::int64_t least, unsigned range) {
      return least + static_cast<std::int64_t>(random() % range);
    };
    const OutputLimits limits{above(3, 20), above(40, 300), above(200, 600)};
    CAPTURE(round);
    const std::string whole = shape(bytes, {1'000'000, 1'000'000, 4 << 20}).text;
    const auto shaped = shape(bytes, limits);
    const auto divided = shape(bytes, limits, 1 + (random() % 9));
    REQUIRE(fits(shaped.text, limits));
    REQUIRE(is_utf8(shaped.text));
    REQUIRE(divided.text == shaped.text);
    REQUIRE(divided.cuts == shaped.cuts);
    REQUIRE(shaped.cuts.total_bytes == std::ssize(bytes));
    if (fits(whole, limits)) REQUIRE(shaped.text == whole);
    check_counts(shaped, whole);
  }
}

}  // namespace sbx
