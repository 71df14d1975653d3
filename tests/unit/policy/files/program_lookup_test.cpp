#include "policy/files/script_line.hpp"
#include "policy/search_path.hpp"
#include "tests/catch.hpp"

namespace sbx {
namespace {

TEST_CASE("a program is looked for in PATH's absolute folders alone") {
  CHECK(places_on_path("/a::.:bin:/", "x") == std::vector<std::string>{"/a/x", "/x"});
  CHECK(places_on_path("", "x").empty());
}

TEST_CASE("a script's first line is read as the kernel reads it") {
  CHECK(interpreter_named_by("#!/bin/sh") == "/bin/sh");
  CHECK(interpreter_named_by("#! \t/usr/bin/env python3\n") == "/usr/bin/env");
  CHECK(interpreter_named_by("#!/bin/sh\r\n") == "/bin/sh\r");
  CHECK(interpreter_named_by(std::string_view("#!/a\0b", 6)) == "/a");
  for (const char* none : {"", "#!", "#! ", "#!\n/bin/sh", " #!/bin/sh"})
    CHECK(interpreter_named_by(none).empty());
}

}  // namespace
}  // namespace sbx
