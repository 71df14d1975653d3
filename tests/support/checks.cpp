#include "tests/support/checks.hpp"

namespace sbx::test {

Finished check_refused(Sandbox& box, const std::string& python, const std::string& error,
                       const Words& options) {
  const Words before = box.snapshot();
  Finished confined = box.run(act(python), options);
  CAPTURE(python, confined.err);
  CHECK(confined.out == error + "\n");
  CHECK(confined.verdict() == "denied");
  CHECK(box.snapshot() == before);
  const Finished control = box.bare(act(python));
  CAPTURE(control.err);
  CHECK(control.out == "ok\n");
  return confined;
}

void check_allowed(Sandbox& box, const std::string& python, const Words& options) {
  const Finished confined = box.run(act(python), options);
  CAPTURE(python, confined.err);
  CHECK(confined.out == "ok\n");
  CHECK(confined.verdict() == "clean");
}

void check_as_bare(Sandbox& box, const std::string& text, const std::string& expected, const Words& options) {
  const std::string afresh = "rm -rf trial && mkdir trial && cd trial || exit\n" + text;
  const Finished bare = box.bare(afresh);
  const Finished confined = box.run(afresh, options);
  CAPTURE(text, confined.err);
  CHECK(bare.out == expected);
  CHECK(confined.out == expected);
  CHECK(confined.err == bare.err);
  CHECK(confined.status == bare.status);
  CHECK(confined.verdict() == "clean");
}

}  // namespace sbx::test
