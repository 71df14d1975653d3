#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

TEST_CASE("the kernel's own error comes first and is no violation", "[promise-3][promise-4]") {
  Sandbox box;
  box.prepare(R"(mkdir ~/.ssh; cd "$OUTSIDE"; echo kept > file; mkdir folder; mkdir -m 555 closed)");
  check_as_bare(box,
                act("open(HOME + '/.ssh/missing')") + ";" + act("os.mkdir(OUTSIDE + '/folder')") + ";" +
                    act("os.unlink(OUTSIDE + '/missing')") + ";" +
                    act("open(OUTSIDE + '/missing/new', 'w')") + ";" + act("open(OUTSIDE + '/file', 'x')") +
                    ";" + act("open(OUTSIDE + '/file/new', 'w')") + ";" +
                    act("open(OUTSIDE + '/folder', 'w')") + ";" + act("open(OUTSIDE + '/closed/new', 'w')") +
                    R"(; mkdir -p "$PWD/a/b")",
                "ENOENT\nEEXIST\nENOENT\nENOENT\nEEXIST\nENOTDIR\nEISDIR\nEACCES\n");
}

}  // namespace
}  // namespace sbx::test
