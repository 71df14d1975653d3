#include "daemon/undo/snapshots.hpp"
#include <fcntl.h>
#include "platform/posix/files.hpp"
#include "platform/posix/process.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/fake_account.hpp"

namespace sbx::test {
namespace {

/// For what runs outside the sandbox, which needs nothing of a back end.
struct BareEnclosure final : SessionSandbox {
  Supervisor start(const std::array<int, 3>& streams) override {
    return SupervisorProgram(program).start(streams, {});
  }

  std::string program = program_directory() + "/../bin/sbx-warden";
};

TEST_CASE("a snapshot is due only where more than the project can be written", "[snapshots]") {
  FakeAccount account;
  const auto is_due = [&](std::string_view policy) {
    return may_write_outside(account.resolve(policy), account.setting.workspace);
  };
  CHECK_FALSE(is_due("{}"));
  CHECK_FALSE(is_due(R"({"filesystem": {"allowWrite": [".vscode"], "allowRead": ["~/.aws"]}})"));
  CHECK(is_due(R"({"filesystem": {"allowWrite": ["~/notes"]}})"));
  CHECK(is_due(R"({"extends": "home"})"));
}

TEST_CASE("snapshots are 15 minutes apart, and one that fails harms nothing", "[snapshots]") {
  BareEnclosure sandbox;
  REQUIRE(::access(sandbox.program.c_str(), X_OK) == 0);
  std::string folder = "/tmp/sbx-snapshots-XXXXXX";
  REQUIRE(::mkdtemp(folder.data()) != nullptr);
  EventLoop loop;
  Children children(loop);
  Snapshots snapshots(loop, children);
  const auto take = [&](int minute) {
    snapshots.take(sandbox, {"/bin/mkdir", folder + "/" + std::to_string(minute)},
                   Clock::time_point(std::chrono::minutes(minute)));
  };
  CHECK_NOTHROW(snapshots.take(sandbox, {folder + "/no-such-program"}, Clock::time_point()));
  take(14);
  take(15);
  take(16);
  Timer timer(loop);
  const Callback look = [&] {
    list_directory(AT_FDCWD, folder).empty() ? timer.start(std::chrono::milliseconds(5), look) : loop.stop();
  };
  loop.post(look);
  loop.run();
  const auto made = list_directory(AT_FDCWD, folder);
  remove_tree(folder);
  REQUIRE(made.size() == 1);
  CHECK(made[0].name == "15");
}

}  // namespace

}  // namespace sbx::test
