#pragma once

#include "platform/posix/system_error.hpp"

namespace sbx {

/// Whether a call failed for want of descriptors or memory. That says nothing about what it was to look at.
inline bool is_shortage(int error) { return error == EMFILE || error == ENFILE || error == ENOMEM; }
inline bool is_shortage(const std::exception& error) {
  const auto* call = dynamic_cast<const SystemError*>(&error);
  return call != nullptr && is_shortage(call->error());
}

/// For a caller that takes a failed call to mean "not there". Throws if errno is a shortage.
inline void rule_out_shortage(std::string_view doing) {
  if (is_shortage(errno)) throw SystemError(errno, doing);
}

}  // namespace sbx
