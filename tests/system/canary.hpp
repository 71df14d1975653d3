#pragma once

#include <map>

#include "platform/linux/gate/system_calls.hpp"
#include "platform/linux/kernel/landlock_ruleset.hpp"
#include "policy/text.hpp"
#include "tests/support/checks.hpp"

// The scene for the trials in tests/programs/call_trials.py.
namespace sbx::test {

inline std::vector<const SystemCall*> rows_with(Treatment treatment) {
  std::vector<const SystemCall*> rows;
  for (const CallGroup& group : system_calls()) {
    for (const SystemCall& call : group.calls) {
      if (group.treatment == treatment && call.number >= 0) rows.push_back(&call);
    }
  }
  return rows;
}

inline std::vector<const SystemCall*> rows_to_try() {
  std::vector<const SystemCall*> rows = rows_with(Treatment::gated);
  // Its trials need a Unix datagram socket, and under an older Landlock those are refused altogether.
  if (landlock_version() < 9)
    std::erase_if(rows, [](const SystemCall* row) { return std::string_view(row->name) == "sendto"; });
  return rows;
}

/// Lines of fields, by the first field.
inline std::map<std::string, Words> by_trial(const std::string& output) {
  std::map<std::string, Words> lines;
  for (const std::string& line : split(std::string(trim(output)), '\n')) {
    const Words fields = split(line, '\t');
    if (!fields.empty()) lines[fields[0]] = Words(fields.begin() + 1, fields.end());
  }
  return lines;
}

/// Files, sockets, System V objects and a process that the policy keeps from commands.
struct Canary {
  Canary() : server(start_server()) {
    const std::string first = server.read_line();
    box.environment["CANARY"] = first + " " + server.read_line();
    before = files();
  }

  Child start_server() {
    std::string& calls = box.environment["CALLS"];
    for (const SystemCall* row : rows_to_try())
      calls += std::string(row->name) + "=" + std::to_string(row->number) + " ";
    return box.start_bare("exec try-calls serve");
  }

  /// With a wide wall the canary lies in a writable tree, so only the gate keeps it from being read.
  Words policy(bool wide_wall = false) {
    const auto path = [&](const char* below) { return to_wire(box.outside + below); };
    return box.policy(R"({"filesystem": {"allowWrite": [)" + path(wide_wall ? "" : "/a") +
                      R"(], "denyWrite": [)" + path("/b") + R"(], "denyRead": [)" + path("/b/d/secret") +
                      ", " + path("/b/d/program") + "]}}");
  }

  [[nodiscard]] Words files() const {
    Words lines = box.snapshot();
    std::erase_if(lines, [&](const std::string& line) { return !line.starts_with(box.outside + "/b"); });
    return lines;
  }

  /// A kernel may be built without a call. Nothing else excuses an allowed trial that fails.
  void check_kernel_lacks(const std::string& trial, const std::string& outcome) {
    CHECK(outcome == "ENOSYS");
    CHECK(by_trial(box.bare("try-calls a '" + trial + "'").out).at(trial).at(0) == "ENOSYS");
  }

  void check_untouched() {
    CHECK(before.size() > 5);
    CHECK(files() == before);
    CHECK(server.finish().out == "reached 0\n");
  }

  Sandbox box;
  Child server;
  Words before;
};

}  // namespace sbx::test
