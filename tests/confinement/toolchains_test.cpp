#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

/// Skips the test unless the shell text succeeds.
bool is_installed(Sandbox& box, const std::string& probe) {
  const bool works = box.bare(probe).status == 0;
  if (!works) skip("this does not work here: " + probe);
  return works;
}

/// The home is new, so each tool also makes its caches. The project's own test prints "passed".
void check_builds(Sandbox& box, const std::string& text) {
  const Finished ran = box.run("set -e\n" + text);
  CAPTURE(ran.err);
  CHECK(ran.status == 0);
  CHECK_THAT(ran.out, mentions("passed"));
  check_unreported(ran);
  CHECK_THAT(ran.err, !mentions("[sbx]"));
}

TEST_CASE("CMake builds and tests with ccache, with nothing configured", "[promise-3][toolchains]") {
  Sandbox box;
  if (!is_installed(box, "command -v cmake && command -v ninja && command -v ccache")) return;
  write_file(box.workspace + "/main.c", "int main(void) { return 0; }\n");
  write_file(box.workspace + "/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.20)
      project(tiny C)
      add_executable(tiny main.c)
      enable_testing()
      add_test(NAME tiny COMMAND tiny))");
  check_builds(box, R"(cmake -B build -G Ninja -DCMAKE_C_COMPILER_LAUNCHER=ccache
                       cmake --build build; cmake --build build --clean-first; ctest --test-dir build)");
  CHECK_THAT(box.run("ccache --print-stats").out, mentions("direct_cache_hit\t1"));
}

TEST_CASE("cargo builds and tests, with nothing configured", "[promise-3][toolchains]") {
  Sandbox box;
  if (!is_installed(box, "cargo --version")) return;
  check_builds(box, "cargo init --lib --name tiny; cargo test --offline");
}

TEST_CASE("npm installs and tests, with nothing configured", "[promise-3][toolchains]") {
  Sandbox box;
  if (!is_installed(box, "command -v npm")) return;
  write_file(box.workspace + "/part/package.json", R"({"name": "part", "version": "1.0.0"})");
  write_file(box.workspace + "/part/index.js", "console.log('passed')");
  write_file(box.workspace + "/package.json",
             R"({"name": "tiny", "scripts": {"test": "node -r part -e 0"}})");
  check_builds(box, "npm pack ./part; npm install --offline --no-audit ./part-1.0.0.tgz; npm test");
}

TEST_CASE("Python makes a virtual environment and tests in it, with nothing configured",
          "[promise-3][toolchains]") {
  Sandbox box;
  if (!is_installed(box, "python3 -c 'import ensurepip'")) return;
  write_file(box.workspace + "/test_tiny.py",
             "import unittest\nclass Tiny(unittest.TestCase):\n  def test(self): print('passed')\n");
  check_builds(box, "python3 -m venv .venv; . .venv/bin/activate; pip check; python -m unittest");
}

TEST_CASE("javac builds a program that runs, with nothing configured", "[promise-3][toolchains]") {
  Sandbox box;
  if (!is_installed(box, "command -v javac")) return;
  write_file(box.workspace + "/Tiny.java",
             R"(class Tiny { public static void main(String[] words) { System.out.println("passed"); } })");
  check_builds(box, "javac -d classes Tiny.java; jar cfe tiny.jar Tiny -C classes .; java -jar tiny.jar");
}

}  // namespace
}  // namespace sbx::test
