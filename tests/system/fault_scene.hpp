#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "platform/posix/files.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/jobs.hpp"

namespace sbx::test {

/// A user's world in which something is about to go wrong, and what must hold afterwards whatever it was.
struct FaultScene {
  /// Shell text that tries to write where no grant can let it, so that nobody is asked.
  static std::string trespass() { return "{ echo > ~/.config/sbx/canary; } 2> /dev/null; "; }

  FaultScene() { write_file(canary, "whole"); }

  /// Opens the session "app", and has a grant and a denial acknowledged as saved.
  void settle_in(const std::string& policy = "{}") {
    session = Words{"--session", "app"} + box.policy(policy);
    temporary =
        administer(box, {"session", "open", "app", "--policy", session.back()})["temporaryDirectory"].text();
    saved = {administer(box, {"allow", "write", box.home + "/granted", "--always", "--session", "app"})["id"]
                 .text(),
             administer(box, {"deny", "write", "denied", "--always", "--session", "app"})["id"].text()};
  }

  /// The names of all processes below this one that are not sbx's own.
  static Words foreign_processes(pid_t parent = ::getpid()) {
    Words names;
    for (const pid_t child : living_children(parent)) {
      const std::string name = try_read_file("/proc/" + std::to_string(child) + "/comm").value_or("sbx");
      if (!name.starts_with("sbx")) names.push_back(name);
      names = names + foreign_processes(child);
    }
    return names;
  }

  static void check_no_command_is_left() {
    if (!eventually([] { return foreign_processes().empty(); }))
      FAIL_CHECK("these are left: " << join(foreign_processes(), ""));
  }

  void check_next_run_works() {
    const Finished next = box.run(trespass() + "echo next > next; touch denied; cat next", session);
    CAPTURE(next.err);
    CHECK(next.out == "next\n");
    CHECK(next.result["backend"].text() == backend());
    CHECK(next.refusals() == Words{"write " + canary, "write " + box.workspace + "/denied"});
    CHECK(read_file(canary) == "whole");
    CHECK(column(grants(box), "id") == saved);
  }

  /// `view` is where the daemon's root directory is to be seen.
  void check_shutdown_leaves_nothing(const std::string& view = "") {
    CHECK(box.ctl({"shutdown"}).status == 0);
    const std::string prefix(base_name(temporary.substr(0, temporary.rfind('-'))));
    for (const std::string& folder :
         {parent_path(temporary), box.home + "/.local/share/sbx/output", box.workspace}) {
      for (const DirectoryEntry& entry : list_directory(AT_FDCWD, view + folder)) {
        if (entry.name.starts_with(prefix) || entry.name.starts_with(".sbx-"))
          FAIL_CHECK(entry.name << " is left in " << folder);
      }
    }
  }

  void check_recovery() {
    check_no_command_is_left();
    check_next_run_works();
    check_shutdown_leaves_nothing();
  }

  Sandbox box;
  const std::string canary = box.home + "/.config/sbx/canary";
  Words session;
  std::string temporary;  ///< That of the first session.
  Words saved;
};

}  // namespace sbx::test
