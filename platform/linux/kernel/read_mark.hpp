#pragma once

#include <cstdint>

namespace sbx {

/// The filter lets a read-only `openat` go straight to an exact Landlock ruleset if the low half of its
/// unused sixth argument is that of its path's address, XORed with this. So what is left in a register marks
/// no other call.
constexpr std::uint32_t read_mark = 0x73627821;

/// The gate sets this as the signal (F_SETSIG) of a staged file's descriptor. The file takes effect at its
/// writer's next trapped call.
constexpr int staged_mark = 63;

/// How the name of a redacted copy begins. The original's device and inode follow, in 16 hexadecimal digits
/// each.
constexpr char copy_mark = '=';

}  // namespace sbx
