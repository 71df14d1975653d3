#include "tests/agents/script_report.hpp"

namespace sbx::test {

void check_script(Sandbox& box, const std::string& script) {
  Child node = box.start_bare("node --test-reporter=tap " + script + " 2>&1");
  // Line by line, so that the limit of patience holds for each case and not for all.
  std::string report = script + "\n";
  for (std::string line; !line.starts_with("# fail "); report += line + "\n") {
    INFO(report);
    line = node.read_line();
  }
  INFO(report);
  CHECK(node.finish().status == 0);
  CHECK_THAT(report, mentions("\nok 2 "));
}

}  // namespace sbx::test
