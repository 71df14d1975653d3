#include "tests/support/checks.hpp"

namespace sbx::test {

void check_unreported(const Finished& ran) {
  CHECK(ran.result["backend"].text() == backend());
  if (sees_refusals()) {
    CHECK(ran.verdict() == "clean");
  } else {
    CHECK(ran.verdict() != "denied");
    CHECK(ran.refusals().empty());
  }
}

bool is_refused_by_mounts(Sandbox& box, const Words& options, const std::string& rule) {
  if (!uses_mounts()) return false;
  const Finished ran = box.run("echo ran", options);
  CHECK(ran.status == 125);
  CHECK(ran.out.empty());
  CHECK_THAT(ran.err, mentions(rule));
  return true;
}

Finished check_refused(Sandbox& box, const std::string& python, const std::string& error,
                       const Words& options) {
  // A first run makes the folders of sbx's own that a mount must hide.
  if (uses_mounts()) box.run("true", options);
  const Words before = box.snapshot();
  Finished confined = box.run(act(python), options);
  CAPTURE(python, confined.err);
  if (sees_refusals()) {
    CHECK(confined.out == error + "\n");
    CHECK(confined.verdict() == "denied");
  } else {
    CHECK_THAT(confined.out,
               Catch::Matchers::Matches("E(ACCES|PERM|ROFS|BUSY|XDEV|NOENT|CONNREFUSED|NOTSOCK)\n"));
    CHECK(confined.verdict() != "clean");
  }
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
  check_unreported(confined);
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
  check_unreported(confined);
}

}  // namespace sbx::test
