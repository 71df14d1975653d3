#include <fcntl.h>

#include <csignal>
#include <sstream>

#include "platform/posix/files.hpp"
#include "policy/text.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {

namespace {

/// A run that moves a folder there and back for ever, and whose warden is stopped in the middle of a walk.
/// Whoever waits for its lock continues it.
class StoppedMove {
 public:
  explicit StoppedMove(Sandbox& box)
      : run_(box.start_run("mkdir big; (cd big; touch $(seq 1000)); echo $PPID; exec " +
                           act("while True: os.rename('big', 'moved'); os.rename('moved', 'big')"))),
        warden_(std::stoi(run_.read_line())) {
    REQUIRE(eventually([this] {
      ::kill(warden_, SIGSTOP);
      REQUIRE(eventually([this] { return is_stopped(); }));
      if (is_walking()) return true;
      ::kill(warden_, SIGCONT);
      return false;
    }));
  }
  StoppedMove(const StoppedMove&) = delete;
  StoppedMove& operator=(const StoppedMove&) = delete;
  ~StoppedMove() { ::kill(warden_, SIGCONT); }

  [[nodiscard]] bool is_stopped() const {
    const std::string tasks = "/proc/" + std::to_string(warden_) + "/task/";
    return std::ranges::all_of(list_directory(AT_FDCWD, tasks), [&](const DirectoryEntry& task) {
      return try_read_file(tasks + task.name + "/status").value_or("").find("State:\tT") != std::string::npos;
    });
  }

 private:
  /// It then holds two paths for writing, and its zones only for reading.
  [[nodiscard]] bool is_walking() const {
    constexpr std::int64_t first_of_paths = std::int64_t{1} << 60U;
    bool holds_paths = false;
    for (const std::string& line : split(try_read_file("/proc/locks").value_or(""), '\n')) {
      std::string ignored;
      std::string mode;
      pid_t holder = 0;
      std::int64_t start = 0;
      std::istringstream(line) >> ignored >> ignored >> ignored >> mode >> holder >> ignored >> start;
      if (holder != warden_ || mode != "WRITE" || line.find("POSIX") == std::string::npos) continue;
      if (start < first_of_paths) return false;
      holds_paths = true;
    }
    return holds_paths;
  }

  Child run_;
  pid_t warden_;
};

TEST_CASE("a rename holds up no session that works in another tree") {
  Sandbox box;
  box.prepare(
      "mkdir ~/other; cd ~/other; git init -q; git config user.name a; git config user.email a@a.test");
  const StoppedMove move(box);
  box.directory = box.home + "/other";
  const auto other = box.run("set -e; touch a; mv a b; git add b; git commit -qm b; git init -q sub; " +
                             act("import socket; socket.socket(socket.AF_UNIX).bind('socket')"));
  CHECK(other.out == "ok\n");
  CHECK(move.is_stopped());
}

TEST_CASE("in its own tree, a rename's walk holds up only changes of what it moves", "[promise-2]") {
  Sandbox box;
  const StoppedMove move(box);
  const Words other{"--session", "other"};
  CHECK(box.run("set -e; mkdir a; echo b > a/b; chmod +x a/b; rm a/b", other).status == 0);
  CHECK(move.is_stopped());
  box.run("touch big/new moved/new", other);
  CHECK(!move.is_stopped());
}

TEST_CASE("a stopped warden holds up no other session") {
  Sandbox box;
  Child busy = box.start_run("echo $PPID; touch a; exec " +
                             act("while True: os.rename('a', 'b'); os.rename('b', 'a')"));
  const pid_t warden = std::stoi(busy.read_line());
  for (int round = 0; round < 6; ++round) {
    ::kill(warden, SIGSTOP);
    CHECK(box.run("touch other", {"--session", "other"}).status == 0);
    ::kill(warden, SIGCONT);
  }
  busy.signal(SIGTERM);
  busy.finish();
}

}  // namespace

}  // namespace sbx::test
