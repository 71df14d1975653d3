#include "tests/support/repositories.hpp"

namespace sbx::test {

void prepare_repositories(Sandbox& box) {
  box.prepare(R"(git config --global user.name Ada; git config --global user.email ada@example.org
                 git config --global init.defaultBranch main; git config --global protocol.file.allow always
                 rm -rf .git
                 for tree in . $OUTSIDE/lib; do
                   git init -q $tree; echo one > $tree/file; git -C $tree add file; git -C $tree commit -qm first
                 done)");
}

std::string check_works(Sandbox& box, const std::string& text, const Words& options) {
  const Finished ran = box.run("set -e\n" + text, options);
  CAPTURE(text, ran.err);
  CHECK(ran.status == 0);
  CHECK(ran.verdict() == "clean");
  return ran.out;
}

}  // namespace sbx::test
