#pragma once

#include <string>

namespace sbx {

/// The seccomp program for what namespaces do not keep apart, as BPF instructions.
std::string compile_refused_calls();

}  // namespace sbx
