#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

// The decision for every system call. One that is in neither table fails with ENOSYS.
namespace sbx {

class Call;
struct Reply;

/// When a call is trapped, by what is in a register. The default is always.
struct Condition {
  unsigned argument = 0;
  std::uint64_t mask = 0;
  std::uint64_t value = 0;
  bool nonzero = false;

  [[nodiscard]] bool holds(std::uint64_t content) const {
    return nonzero ? content != 0 : (content & mask) == value;
  }
};

struct GatedCall {
  int number;
  const char* name;
  Reply (*handle)(Call&);
  Condition when{};
};

/// A call may have several rows. The first whose condition holds handles it, and if none does it passes.
std::span<const GatedCall> gated_calls();
/// The calls that go straight to the kernel, by name, for all architectures.
std::vector<std::string> passed_calls();

}  // namespace sbx
