#include "platform/terminal/screen_modes.hpp"
#include "tests/catch.hpp"

namespace sbx {

TEST_CASE("a terminal's modes are followed however its output is divided", "[terminal]") {
  const std::string output = "text\x1b[?1049h\x1b[?25l\x1b[6n\x1b[?2004hmore\x1b[?2004l";
  ScreenModes whole;
  whole.add(output);
  CHECK(whole.entering().find("1049h") != std::string::npos);
  CHECK(whole.leaving().find("25h") != std::string::npos);
  CHECK(whole.entering().find("2004") == std::string::npos);
  CHECK(whole.entering().find("6n") == std::string::npos);
  for (std::size_t cut = 0; cut < output.size(); ++cut) {
    ScreenModes divided;
    divided.add(output.substr(0, cut));
    divided.add(output.substr(cut));
    CHECK(divided.entering() == whole.entering());
  }
  whole.add(whole.leaving());
  CHECK(whole.leaving().empty());
}

}  // namespace sbx
