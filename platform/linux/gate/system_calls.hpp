#pragma once

#include <linux/seccomp.h>

#include <cstdint>
#include <vector>

// The decision for every system call of x86-64 and arm64. A newer one fails with ENOSYS.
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

enum class Treatment : std::uint8_t {
  passed,   ///< It goes straight to the kernel.
  gated,    ///< The gate allows or refuses it, by what it names.
  watched,  ///< The gate notes or adapts it, and never refuses it.
  refused,  ///< Always: by its handler, or without one by the filter, with ENOSYS.
};

struct SystemCall {
  int number;  ///< Negative where this architecture lacks the call.
  const char* name;
  Reply (*handle)(Call&) = nullptr;
  Condition when{};
};

struct CallGroup {
  Treatment treatment;
  const char* reason;
  std::vector<SystemCall> calls;
};

/// This is the warden's. Where there is no gate, a row with a handler passes unless the back end's own list
/// refuses it, so a new one may belong in bubblewrap/refused_calls.cpp too.
///
/// A call may have several rows. The first whose condition holds decides, and if none does the call passes.
const std::vector<CallGroup>& system_calls();
/// The row whose handler serves this call; null if it is not trapped.
const SystemCall* trap_for(const seccomp_data& made);

}  // namespace sbx
