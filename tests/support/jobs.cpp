#include "tests/support/jobs.hpp"

#include <stdexcept>

namespace sbx::test {

std::string start_job(Sandbox& box, const std::string& text, const Words& options) {
  const Finished started = box.ctl(Words{"run", "--background"} + options + Words{"-c", text});
  if (started.status != 0) throw std::runtime_error("the job did not start: " + started.err);
  return started.out.substr(0, started.out.find('\n'));
}

std::string await_line(Sandbox& box, const std::string& run, const std::string& pattern) {
  return administer(box, {"wait", run, "--until", pattern})["line"].text();
}

std::vector<Json> listed_runs(Sandbox& box, const Words& options) {
  return administer(box, Words{"ps"} + options)["runs"].items();
}

}  // namespace sbx::test
