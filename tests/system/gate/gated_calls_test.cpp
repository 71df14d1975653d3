// Each row of the table of system calls, on the real kernel.

#include <set>

#include "tests/system/canary.hpp"

namespace sbx::test {
namespace {

/// From a trial's outcome, number and arguments.
const SystemCall* row_of(const Words& fields) {
  seccomp_data made{std::stoi(fields.at(1)), 0, 0, {}};
  for (std::size_t at = 2; at < fields.size(); ++at) made.args[at - 2] = std::stoull(fields[at]);
  return trap_for(made);
}

TEST_CASE_METHOD(Canary, "each gated call is both allowed and refused", "[promise-2][promise-3][promise-4]") {
  const Words options = policy();
  const Finished allowed = box.run("try-calls a", options);
  CAPTURE(allowed.err);
  check_unreported(allowed);
  std::set<const SystemCall*> tried;
  for (const auto& [trial, fields] : by_trial(allowed.out)) {
    const Finished refused = box.run("try-calls b '" + trial + "'", options);
    CAPTURE(trial, refused.err);
    if (fields.at(0) != "ok") check_kernel_lacks(trial, fields.at(0));
    const Words refusal = by_trial(refused.out).at(trial);
    CHECK_THAT(refusal.at(0), Catch::Matchers::Matches("EACCES|EPERM|EADDRINUSE"));
    CHECK(refused.verdict() == "denied");
    if (row_of(fields) == row_of(refusal)) tried.insert(row_of(fields));
  }
  for (const SystemCall* row : rows_to_try()) {
    CAPTURE(row->name, row->when.value);
    CHECK(tried.contains(row));
  }
  check_untouched();
}

TEST_CASE_METHOD(Canary, "each of those refused calls succeeds bare", "[promise-2]") {
  const auto outcomes = by_trial(box.bare("try-calls b").out);
  CHECK(outcomes.size() > 80);
  for (const auto& [trial, fields] : outcomes) {
    CAPTURE(trial);
    CHECK_THAT(fields.at(0), Catch::Matchers::Matches("ok|canary|ENOSYS"));
  }
  CHECK(files() != before);
  CHECK(server.finish().out != "reached 0\n");
}

/// Python that makes the call with no other arguments than `fill` and what its row asks for.
std::string make_call(const SystemCall& row, const std::string& fill) {
  Words arguments(6, fill);
  if (row.when.mask != 0) arguments[row.when.argument] = std::to_string(row.when.value);
  return "try: syscall(" + std::to_string(row.number) + ", " + join(arguments, ", ") + ")\n" +
         "except OSError as error: print('" + row.name + " " + std::to_string(row.when.value) +
         "', errno.errorcode[error.errno], sep='\\t')\n";
}

TEST_CASE("no refused call reaches the kernel", "[promise-2]") {
  Sandbox box;
  for (const CallGroup& group : system_calls()) {
    if (group.treatment != Treatment::refused) continue;
    std::string calls;
    std::size_t count = 0;
    for (const SystemCall& row : group.calls) {
      if (row.number < 0) continue;
      calls += make_call(row, "0");
      ++count;
    }
    const Finished ran = box.run(act(calls));
    auto outcomes = by_trial(ran.out);
    CAPTURE(group.reason, ran.out);
    CHECK(outcomes.erase("ok") == 1);
    CHECK(outcomes.size() == count);
    // The kernel would find fault with those arguments: EBADF, EFAULT or EINVAL.
    const char* const errors =
        group.calls[0].handle == nullptr ? "ENOSYS" : "ENOSYS|EPERM|EACCES|EBUSY|E(OP)?NOTSUPP?";
    for (const auto& outcome : outcomes) CHECK_THAT(outcome.second.at(0), Catch::Matchers::Matches(errors));
  }
  CHECK(box.run(act("syscall(1000)")).out == "ENOSYS\n");
}

TEST_CASE("the newest passed calls reach the kernel", "[promise-3]") {
  Sandbox box;
  std::string calls;
  // Of the older ones, some would end or stall the caller.
  for (const SystemCall* row : rows_with(Treatment::passed)) {
    if (row->number >= 424) calls += make_call(*row, "-1");
  }
  const std::string bare = box.bare(act(calls)).out;
  CHECK_THAT(bare, mentions("close_range 0\tEINVAL"));
  check_as_bare(box, act(calls), bare);
}

}  // namespace
}  // namespace sbx::test
