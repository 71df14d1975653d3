#include "policy/json/json_node.hpp"
#include "policy/text.hpp"
#include "tests/catch.hpp"
#include "tests/support/checks.hpp"
#include "tests/unit/support/failure.hpp"

namespace sbx {
namespace {

/// Every value with its path, so that two trees can be compared as text.
std::string outline(const JsonNode& node) {
  std::string text =
      node.path + "=" + node.string + (node.boolean ? "true" : "") + std::to_string(node.number) + ";";
  for (const JsonNode& child : node.children) text += outline(child);
  return text;
}

/// The outline, or the error.
std::string reading_of(const std::string& text) {
  try {
    return outline(parse_json_file(text, "p.json"));
  } catch (const PolicyError& error) {
    return error.what();
  }
}

std::string utf16(std::u16string_view text, bool little_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    const auto high = static_cast<char>(unit / 256);
    const auto low = static_cast<char>(unit % 256);
    bytes += little_endian ? std::string{low, high} : std::string{high, low};
  }
  return bytes;
}

}  // namespace

TEST_CASE("a comment may stand between any two tokens", "[policy]") {
  const std::string comment =
      GENERATE("/* c */", "// c\n", "// c\r\n", "// c\r", "/* a\n\"b\": [\n*/", "/**/", "/* a */ /* b */",
               "// a\n// b\n", "\n/* *\n/ */\n", "// caf\xc3\xa9\n");
  const auto tokens =
      split(R"({ "a" : [ "x" , 1 , ] , "b" : { } , "c" : [ ] , "d" : true , "e" : { "f" : 2 } , })", ' ');
  const std::string plain = reading_of(join(tokens, ""));
  REQUIRE(plain == Holding{"e.f="});
  for (std::size_t at = 0; at <= tokens.size(); ++at) {
    std::vector<std::string> parts = tokens;
    parts.insert(parts.begin() + static_cast<long>(at), comment);
    const std::string text = join(parts, "");
    CAPTURE(text);
    CHECK(reading_of(text) == plain);
  }
  CHECK(reading_of(comment + join(tokens, comment) + comment) == plain);
}

TEST_CASE("a comment that ends in several stars swallows no rule", "[policy]") {
  const std::string comment = GENERATE("/** keys **/", "/*** keys ***/", "/***/");
  CAPTURE(comment);
  CHECK(reading_of("[" + comment + R"( "~/keys", /* mail */ "~/mail"])") ==
        reading_of(R"(["~/keys", "~/mail"])"));
}

TEST_CASE("no spelling of a number gets past its range", "[policy]") {
  CHECK(parse_json_file("[2e0]", "p.json").as_list()[0].as_number(1, 9) == 2);
  const JsonNode list = parse_json_file("[0e999, 1e999, -1e999]", "p.json");
  for (const JsonNode& node : list.as_list())
    CHECK(policy_error_of([&] { static_cast<void>(node.as_number(1, 9)); }) ==
          Holding{"must be from 1 to 9"});
}

TEST_CASE("comment marks inside a string are text", "[policy]") {
  CHECK(parse_json_file(R"(["a//b", "src/**/*.c"] // no line feed)", "p.json").as_strings() ==
        std::vector<std::string>{"a//b", "src/**/*.c"});
}

TEST_CASE("lines are counted alike for each kind of line end", "[policy]") {
  const std::string end = GENERATE("\n", "\r\n", "\r");
  const JsonNode root = parse_json_file(join({"{", "// note", R"("a": 1,)", "}"}, end), "p.json");
  REQUIRE(root.find("a") != nullptr);
  CHECK(root.find("a")->place() == "p.json:3");
}

TEST_CASE("a byte-order mark and UTF-16 are read", "[policy]") {
  const std::string text = "[\"é😀\"]";
  const bool little_endian = GENERATE(true, false);
  CHECK(reading_of(text) == Holding{"[0]=é😀"});
  CHECK(reading_of("\xef\xbb\xbf" + text) == reading_of(text));
  CHECK(reading_of(utf16(u"\ufeff[\"é😀\"]\r\n", little_endian)) == reading_of(text));
  CHECK_THROWS_WITH(parse_json_file(utf16(u"[1]", little_endian), "p"),
                    test::mentions("save the file as UTF-8"));
}

TEST_CASE("a file without content is an error", "[policy]") {
  const std::string text = GENERATE("", " \r\n\t", "\xef\xbb\xbf", "\xff\xfe", "// later\n", "/* later */");
  CHECK(reading_of(text) == Holding{"p.json: no content"});
}

TEST_CASE("a duplicate key is named with both lines", "[policy]") {
  CHECK(reading_of("{\"a\": {\n\"b\": 1,\n\"\\u0062\": 2}}") ==
        "p.json:3: a.b: duplicate key, first on line 2; merge the two");
  CHECK(reading_of(R"({"a": {"b": 1}, "c": {"b": 2}})") == Holding{"c.b="});
}

TEST_CASE("bad syntax is named with its place and likely cause", "[policy]") {
  CHECK(reading_of("{\n\"a\": 1\n\"b\": 2}") == Holding{"p.json:3:1: not valid JSON"});
  CHECK(reading_of("[1,,]") == Holding{"not valid JSON"});
  CHECK(reading_of("{“a”: 1}") == Holding{"typographic quotes"});
  CHECK(reading_of("{\u00a0}") == Holding{"non-breaking space"});
  CHECK(reading_of("[\"caf\xe9\"]") == Holding{"not UTF-8"});
  CHECK(reading_of("{} {}") == Holding{"text after the closing brace"});
  CHECK(reading_of("{}\n\n{}") == Holding{"p.json:3:1: text after the closing brace"});
  CHECK(reading_of("{\"a\": [") == Holding{"ends early"});
  CHECK(reading_of("{ /* open") == Holding{"ends early"});
}

TEST_CASE("no part of a policy is taken for the whole", "[policy]") {
  const std::string text = "{\"a\": [\"b\", 12], /* c */\n\"d\": {\"e\": true}}";
  for (std::size_t size = 0; size < text.size(); ++size) {
    CAPTURE(size);
    CHECK(reading_of(text.substr(0, size)).starts_with("p.json:"));
  }
}

TEST_CASE("size and depth and the number of values are limited", "[policy]") {
  CHECK(reading_of("{}" + std::string(max_policy_bytes - 2, ' ')) == reading_of("{}"));
  CHECK(reading_of("{}" + std::string(max_policy_bytes - 1, ' ')) ==
        Holding{"larger than the limit of 4 MiB"});
  CHECK(reading_of(std::string(32, '[') + std::string(32, ']')) == Holding{"[0][0]="});
  CHECK(reading_of(std::string(33, '[') + std::string(33, ']')) == Holding{"nested more than 32 levels"});
  // The list is a value too.
  CHECK(reading_of("[" + join(std::vector<std::string>(99'999, "0"), ",") + "]") == Holding{"[99998]="});
  CHECK(reading_of("[" + join(std::vector<std::string>(100'000, "0"), ",") + "]") ==
        Holding{"more than 100000 values"});
}

}  // namespace sbx
