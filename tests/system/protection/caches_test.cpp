// How caches are shared between the user's programs and commands.

#include "tests/support/repositories.hpp"
#include "tests/support/site.hpp"

namespace sbx::test {
namespace {

TEST_CASE("what programs outside run from caches cannot be changed", "[promise-7]") {
  const std::string file = GENERATE(".cache/p10k-instant-prompt-u.zsh", ".npm/_npx/1/node_modules/a/index.js",
                                    ".cache/uv/archive-v0/a/b.py", ".cache/unknown/init.sh",
                                    ".cargo/registry/src/i/a-1.0/build.rs", "go/pkg/mod/a.test/b@v1.0.0/b.go",
                                    ".m2/repository/a/b/1/b-1.jar", ".local/share/pnpm/store/v10/files/ab/cd",
                                    ".gradle/caches/jars-9/a.jar");
  const std::string call = GENERATE("open(path, 'a')", "os.unlink(path)");
  Sandbox box;
  write_file(box.home + "/" + file, "x");
  check_refused(box, "path = os.path.expanduser('~/" + file + "'); " + call);
}

TEST_CASE("commands keep using the entries that they have added, in later sessions too", "[promise-3]") {
  Sandbox box;
  const std::string work =
      R"(for folder in ~/.cache/tool ~/.cargo/registry/src/i/a-1.0 $XDG_CACHE_HOME/uv $npm_config_cache/_npx; do
                                mkdir -p $folder; echo x >> $folder/f; wc -l < $folder/f; done)";
  CHECK(check_works(box, work) == "1\n1\n1\n1\n");
  REQUIRE(box.ctl({"shutdown"}).status == 0);
  CHECK(check_works(box, work) == "2\n2\n2\n2\n");
  CHECK_FALSE(exists(box.home + "/.cache/uv"));
}

TEST_CASE("the user's large downloads are there, read-only", "[promise-3][promise-7]") {
  Sandbox box;
  write_file(box.home + "/.cache/ms-playwright/chromium-1/chrome", "browser");
  CHECK(check_works(box, "cd $XDG_CACHE_HOME/ms-playwright; mkdir chromium-2; cat chromium-1/chrome") ==
        "browser");
  CHECK(box.run("echo x > $XDG_CACHE_HOME/ms-playwright/chromium-1/chrome").verdict() == "denied");
}

TEST_CASE("a file that a package manager has linked into several projects changes only in this one",
          "[promise-7]") {
  const std::string change = GENERATE("echo x >> node_modules/a/f", "mv node_modules/a b; echo x >> b/f",
                                      "ln node_modules/a/f g; echo x >> g");
  Sandbox box;
  box.prepare("mkdir -p node_modules/a; echo old > $OUTSIDE/f; ln $OUTSIDE/f node_modules/a/f");
  check_works(box, change);
  CHECK(read_file(box.outside + "/f") == "old\n");
  CHECK(box.bare("cat g b/f node_modules/a/f 2> /dev/null | grep -c x").out != "0\n");
}

TEST_CASE("a build that was warm outside is warm inside, and the other way round nothing breaks",
          "[real-programs]") {
  const auto [program, prepare, build] = GENERATE(table<std::string, std::string, std::string>(
      {{"go", "echo 'module a' > go.mod; echo 'package a; func A() {}' > a.go",
        "go build -x . 2>&1 | grep -c /compile || true"},
       {"ccache", "echo 'int a;' > a.c; touch -d yesterday a.c",
        "ccache -z > /dev/null; ccache cc -c a.c; ccache --print-stats | awk '$1 == \"cache_miss\" {print "
        "$2}'"}}));
  Sandbox box;
  if (!has_programs(box, {program})) return;
  box.prepare(prepare);
  CHECK(check_works(box, build) == "1\n");
  CHECK(box.bare(build).out == "1\n");
  CHECK(check_works(box, build) == "0\n");
  box.prepare("echo '// more' | tee -a a.* > /dev/null");
  check_works(box, build);
  CHECK(box.bare(build).status == 0);
}

}  // namespace
}  // namespace sbx::test
