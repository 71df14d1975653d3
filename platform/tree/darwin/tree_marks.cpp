#include "platform/tree/darwin/tree_marks.hpp"

#include <unistd.h>

// In libSystem, but in no public header. The check gives 0 if the act is allowed, and 1 if it is refused.
extern "C" int sandbox_check(pid_t process, const char* operation, int filter, ...);
extern "C" const int SANDBOX_CHECK_NO_REPORT;  // NOLINT(readability-identifier-naming)

namespace sbx {
namespace {

int check_lookup(pid_t process, const std::string& name) {
  constexpr int by_global_name = 2;
  return ::sandbox_check(process, "mach-lookup", by_global_name | SANDBOX_CHECK_NO_REPORT, name.c_str());
}

}  // namespace

std::string mark_of(const ProcessFacts& process) {
  return tree_mark_prefix + std::to_string(process.id) + "." + std::to_string(process.started.tv_sec) + "." +
         std::to_string(process.started.tv_usec);
}

std::vector<std::string> tree_marks() {
  return {mark_of(facts_of(::getpid())), mark_of(facts_of(::getppid()))};
}

bool has_mark(pid_t process, const std::string& mark) {
  // Without a sandbox, or in a lax one, every name is allowed. The control comes first, or a stranger that
  // enters its own sandbox between the two checks would pass both.
  return check_lookup(process, mark + ".control") == 1 && check_lookup(process, mark) == 0;
}

}  // namespace sbx
