#include "platform/terminal/screen_filter.hpp"

#include "tests/catch.hpp"

namespace sbx {
namespace {

std::string shown(std::string_view bytes) {
  ScreenFilter bytewise;
  std::string pieces;
  for (const char byte : bytes) pieces += bytewise.pass({&byte, 1});
  CHECK(pieces == ScreenFilter().pass(bytes));
  return pieces;
}

TEST_CASE("what stays on the screen passes", "[terminal]") {
  const std::string text =
      GENERATE("plain \xc2\xa9 \xe2\x82\xac\r\n\a", "\x1b[1;38;2;1;2;3mbold\x1b[0m",
               "\x1b[?1049h\x1b[2J\x1b[6n\x1b(B\x1b=", "\x1b]0;title\a", "\x1b]8;;https://a.test\x1b\\link",
               "\x1b]11;?\a\x1b[18t", "\x1bP$q q\x1b\\");
  CHECK(shown(text) == text);
}

TEST_CASE("what acts beyond the screen is dropped", "[terminal][promise-7]") {
  const std::string escape =
      GENERATE("\x1b]52;c;aGk=\a", "\x1b]052;c;?\x1b\\", "\x1b]1337;File=x\a", "\x1b]7;file:///x\a",
               "\x1b[21t", "\x1b[5i", "\x1bP+q6b\x1b\\", "\x1b_Gt=f;x\x1b\\", "\x05", "\x1bkname\x1b\\",
               "\x1b]0;\xc2\x9c\xc2\x9d\a");
  CHECK(shown("a" + escape + "b") == "ab");
  CHECK(shown("\x1b]52;c;" + std::string(100'000, 'A') + "\ab") == "b");
}

TEST_CASE("dropping an escape joins no other together", "[terminal][promise-7]") {
  for (const char* text : {"\x1b\x05]52;c;x\a", "\x1b\x1b]52;c;\a]52;c;x\a",
                           "\xc2\x05\x9d"
                           "52;c;x\a",
                           "\x1bPtmux;\x1b\x1b]52;c;x\a\x1b\\"}) {
    CHECK(shown(text).find("\x1b]") == std::string::npos);
    CHECK(shown(text).find('\xc2') == std::string::npos);
  }
  CHECK(shown("\x1b]never ended\nnext") == "\nnext");
}

}  // namespace
}  // namespace sbx
