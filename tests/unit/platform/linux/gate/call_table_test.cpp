#include <seccomp.h>

#include <cstdlib>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "platform/linux/gate/system_calls.hpp"
#include "tests/catch.hpp"

namespace sbx {
namespace {

/// The calls of Linux 7.1. From the first on, all architectures share their numbers.
constexpr int first_shared_number = 424;
constexpr int last_number = 471;

std::string name_in_libseccomp(std::uint32_t architecture, int number) {
  const std::unique_ptr<char, void (*)(void*)> name(::seccomp_syscall_resolve_num_arch(architecture, number),
                                                    std::free);
  return name ? name.get() : "";
}

std::map<std::string, int> numbers_by_name() {
  std::map<std::string, int> numbers;
  for (const CallGroup& group : system_calls()) {
    for (const SystemCall& call : group.calls) numbers[call.name] = call.number;
  }
  return numbers;
}

TEST_CASE("every system call of x86-64 and arm64 has a decision") {
  const auto decided = numbers_by_name();
  for (const std::uint32_t architecture :
       {std::uint32_t{SCMP_ARCH_X86_64}, std::uint32_t{SCMP_ARCH_AARCH64}}) {
    int known = 0;
    for (int number = 0; number <= last_number; ++number) {
      const std::string name = name_in_libseccomp(architecture, number);
      if (name.empty()) continue;
      CAPTURE(name);
      CHECK(decided.contains(name));
      ++known;
    }
    CHECK(known > 290);
  }
}

TEST_CASE("each name in the table of calls has its own number, and no new number is left out") {
  std::set<int> numbers;
  for (const auto& [name, number] : numbers_by_name()) {
    if (number < 0) continue;
    CHECK(numbers.insert(number).second);
    // The library may be older than the call.
    if (const std::string known = name_in_libseccomp(SCMP_ARCH_NATIVE, number); !known.empty())
      CHECK(known == name);
  }
  for (int number = first_shared_number; number <= last_number; ++number) CHECK(numbers.contains(number));
}

TEST_CASE("no row of the table of calls is hidden by another, or at odds with its group") {
  std::set<std::string> seen;
  for (const CallGroup& group : system_calls()) {
    for (const SystemCall& call : group.calls) {
      CAPTURE(call.name, group.reason);
      const bool is_first = seen.insert(call.name).second;
      if (call.handle == nullptr) {
        // The filter decides these by their number alone.
        CHECK((is_first && call.when.mask == 0 && !call.when.nonzero));
        CHECK((group.treatment == Treatment::passed || group.treatment == Treatment::refused));
      } else if (call.number >= 0) {
        seccomp_data made{call.number, 0, 0, {}};
        made.args[call.when.argument] = call.when.nonzero ? 1 : call.when.value;
        CHECK(trap_for(made) == &call);
        CHECK(group.treatment != Treatment::passed);
      }
    }
  }
}

}  // namespace
}  // namespace sbx
