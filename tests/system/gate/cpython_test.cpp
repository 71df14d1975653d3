// CPython's own tests, bare and confined, compared case by case. tests/programs/cpython-differences lists
// those that may differ. The slow ones run on request: sbx-system-tests '[real-programs]'.

#include <cstdio>
#include <map>

#include "policy/text.hpp"
#include "policy/wildcard.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/site.hpp"

namespace sbx::test {
namespace {

/// For each case "passed", or how it ended instead and why.
using Outcomes = std::map<std::string, std::string>;

struct Difference {
  std::string cases;      ///< A pattern for their names.
  std::string exception;  ///< How its row in docs/dev/differences.md begins.
};

std::vector<Difference> expected_differences() {
  std::vector<Difference> differences;
  std::string exception;
  for (const std::string& line : split(read_file(stage().tools + "/cpython-differences"), '\n')) {
    if (trim(line).starts_with('#')) continue;
    if (line.starts_with(' ')) {
      differences.push_back({std::string(trim(line)), exception});
    } else {
      exception = line;
    }
  }
  return differences;
}

bool is_expected(const std::string& name) {
  static const std::vector<Difference> differences = expected_differences();
  return std::ranges::any_of(differences,
                             [&](const Difference& one) { return wildcard_matches(one.cases, name); });
}

Outcomes read_report(const std::string& path) {
  Outcomes outcomes;
  for (const std::string& line : split(trim(read_file(path)), '\n')) {
    const Words fields = split(line, '\t');
    const std::string& name = fields.at(0);
    // A case with parts has several lines, and a failure among them counts.
    if (!outcomes[name].starts_with("failed")) outcomes[name] = trim(line.substr(name.size()));
  }
  return outcomes;
}

enum class Streams : std::uint8_t { pipes, terminal };

class Comparison {
 public:
  explicit Comparison(Streams streams = Streams::pipes) : streams_(streams) {
    box_.environment["LC_ALL"] = "C.UTF-8";
  }

  /// Prints how many cases pass and differ.
  void check_modules(const std::string& modules) {
    if (!can_run()) return;
    std::size_t cases = 0;
    std::size_t passed = 0;
    std::size_t differing = 0;
    for (const std::string& module : split(modules, ' ')) {
      const Outcomes bare = run_bare(module);
      const Words wanted = passed_in(bare);
      CAPTURE(module);
      CHECK_FALSE(wanted.empty());
      cases += bare.size();
      passed += wanted.size();
      differing += check_confined(module, wanted);
    }
    std::printf("%zu cases, %zu pass bare, %zu of those differ confined\n", cases, passed, differing);
  }

 private:
  bool can_run() {
    const bool is_installed = box_.bare("/usr/bin/python3 -c 'import test.test_glob'").status == 0;
    if (!is_installed) skip("CPython's tests are not installed; Debian has libpython3.11-testsuite");
    // A few of them look up names of the outside.
    return is_installed && may_look_up_names();
  }

  static Words passed_in(const Outcomes& outcomes) {
    Words names;
    for (const auto& [name, outcome] : outcomes) {
      if (outcome == "passed") names.push_back(name);
    }
    return names;
  }

  /// Returns how many of the wanted cases do not pass.
  std::size_t check_confined(const std::string& module, const Words& wanted) {
    Outcomes confined = run_confined(module);
    std::size_t differing = 0;
    for (const std::string& name : wanted) {
      if (confined[name] == "passed") continue;
      ++differing;
      if (is_expected(name)) {
        std::printf("as expected: %s %s\n", name.c_str(), confined[name].c_str());
        continue;
      }
      // Some measure time, and fail now and then on a loaded machine.
      WARN(name << " is tried again, since it " << confined[name]);
      CAPTURE(name);
      CHECK(run_confined(name)[name] == "passed");
    }
    return differing;
  }

  Outcomes run_bare(const std::string& name) {
    const std::string text = command_for(name);
    return outcomes_of(
        box_.bare(streams_ == Streams::pipes ? text : "script -qec " + shell_word(text) + " /dev/null"));
  }

  Outcomes run_confined(const std::string& name) {
    return outcomes_of(box_.run(command_for(name), streams_ == Streams::pipes ? Words{} : Words{"--tty"}));
  }

  static std::string command_for(const std::string& name) {
    return "rm -f report; cpython-cases report " + name;
  }

  [[nodiscard]] Outcomes outcomes_of(const Finished& ran) const {
    CAPTURE(ran.out, ran.err);
    REQUIRE(ran.status == 0);
    return read_report(box_.workspace + "/report");
  }

  Sandbox box_;
  Streams streams_;
};

TEST_CASE("real programs: each expected difference in CPython's tests is an exception in the manual",
          "[promise-3][real-programs]") {
  const std::string manual = read_file(stage().tools + "/differences.md");
  const std::vector<Difference> differences = expected_differences();
  REQUIRE_FALSE(differences.empty());
  for (const Difference& difference : differences) {
    CAPTURE(difference.cases, difference.exception);
    CHECK((!difference.exception.empty() && manual.find("\n| " + difference.exception) != std::string::npos));
  }
}

TEST_CASE("real programs: CPython's tests of files pass as they do bare", "[promise-3][real-programs]") {
  Comparison().check_modules(
      "test_os test_posix test_shutil test_pathlib test_tempfile test_glob test_fileio");
}

TEST_CASE("real programs: CPython's tests of terminals pass as they do bare", "[promise-3][real-programs]") {
  Comparison(Streams::terminal)
      .check_modules("test_pty test_ioctl test_openpty test_getpass test_readline test_repl");
}

TEST_CASE("real programs: CPython's further tests of files pass as they do bare", "[.][real-programs]") {
  Comparison().check_modules(
      "test_file test_posixpath test_genericpath test_stat test_filecmp test_fileinput test_fcntl test_mmap "
      "test_unicode_file test_unicode_file_functions test_dbm test_mailbox test_tarfile test_io");
}

TEST_CASE("real programs: CPython's tests of processes pass as they do bare", "[.][real-programs]") {
  Comparison().check_modules(
      "test_subprocess test_popen test_fork1 test_wait3 test_wait4 test_resource "
      "test_asyncio.test_subprocess "
      "test_multiprocessing_fork");
}

TEST_CASE("real programs: CPython's tests of signals pass as they do bare", "[.][real-programs]") {
  Comparison().check_modules("test_signal test_threadsignals test_file_eintr _test_eintr");
}

TEST_CASE("real programs: CPython's tests of sockets pass as they do bare", "[.][real-programs]") {
  Comparison().check_modules(
      "test_socket test_selectors test_select test_poll test_epoll test_httpservers test_ftplib "
      "test_asyncio.test_events test_asyncio.test_unix_events test_asyncio.test_streams "
      "test_asyncio.test_sock_lowlevel test_asyncio.test_sendfile");
}

}  // namespace
}  // namespace sbx::test
