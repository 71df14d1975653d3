#include "protocol/rpc/fields.hpp"

#include "protocol/messages/run_result.hpp"
#include "protocol/rpc/message.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/failure.hpp"

namespace sbx {
namespace {

/// What `read` says of an object whose field `x` has this value.
template <typename Read>
std::string error_for(const std::string& value, Read read) {
  const json::object object = parse_object("{\"x\": " + value + "}");
  return rpc_error_of([&] { static_cast<void>(read(Fields(object))); });
}

}  // namespace

TEST_CASE("a null field counts as missing", "[protocol]") {
  const json::object object = parse_object(R"({"x": null})");
  const Fields fields(object);
  CHECK_FALSE(fields.flag("x"));
  CHECK_FALSE(fields.optional_text("x").has_value());
  CHECK(fields.texts("x").empty());
  CHECK(error_for("null", [](Fields in) { return in.text("x"); }) == R"(invalid-params: "x" is missing)");
}

TEST_CASE("a mistyped field is named with what it must be", "[protocol]") {
  CHECK(error_for("1", [](Fields in) { return in.flag("x"); }) ==
        R"(invalid-params: "x" must be true or false)");
  CHECK(error_for("[1]", [](Fields in) { return in.texts("x"); }) == Holding{"must be a string"});
  CHECK(error_for("{}", [](Fields in) { return in.texts("x"); }) == Holding{"must be a list"});
  CHECK(error_for("[]", [](Fields in) { return in.object("x"); }) == Holding{"must be an object"});
  CHECK(error_for(R"("a/b")", [](Fields in) { return in.absolute_path("x"); }) == Holding{"absolute path"});
  CHECK(error_for(R"("stdin")", [](Fields in) { return in.choice<Stream>("x"); }) ==
        Holding{"one of stdout, stderr"});
}

TEST_CASE("bytes may hold a NUL and text may not", "[protocol]") {
  const std::string value = GENERATE(R"("a\u0000")", R"({"base64": "AA=="})");
  CHECK(error_for(value, [](Fields in) { return in.bytes("x"); }) == "no error");
  CHECK(error_for(value, [](Fields in) { return in.text("x"); }) == Holding{"NUL"});
}

TEST_CASE("numbers keep to their range", "[protocol]") {
  const auto signal = [](Fields in) { return in.integer("x", 1, 64); };
  const auto seconds = [](Fields in) { return in.seconds("x"); };
  for (const char* value : {"1", "64"}) CHECK(error_for(value, signal) == "no error");
  for (const char* value : {"0", "65", "1.5", "\"1\"", "18446744073709551615"}) {
    CHECK(error_for(value, signal) == Holding{"a whole number from 1 to 64"});
  }
  for (const char* value : {"0.5", "30"}) CHECK(error_for(value, seconds) == "no error");
  for (const char* value : {"0", "-1", "1e300", "true"})
    CHECK(error_for(value, seconds) == Holding{"positive number"});
}

TEST_CASE("an unknown field is named with the known ones", "[protocol]") {
  CHECK(error_for("1", [](Fields in) { in.only({"a", "b"}); }) ==
        R"(invalid-params: "x" is unknown; the fields are a, b)");
  CHECK(error_for("1", [](Fields in) { in.only({"a", "x"}); }) == "no error");
}

}  // namespace sbx
