#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "platform/supervision/supervision.hpp"
#include "policy/violation/violation.hpp"

namespace sbx::seatbelt {

/// A refusal, as the kernel has logged it.
struct LogEntry {
  std::string tag;
  std::string program;
  int pid = 0;
  std::string operation;
  std::string target;
  std::int64_t count = 1;
};

/// From a line of `log stream --style ndjson`. Nothing unless it is the kernel's, and a refusal with a tag.
std::optional<LogEntry> read_log_entry(std::string_view line);
/// Whether everyday programs cause it, and do well without.
bool is_noise(const LogEntry& entry);
/// Whether some programs do without, while others fail.
bool matters_only_on_failure(const LogEntry& entry);

/// Judged again by the rules that the profile was made from. Nothing if it is not worth telling.
std::optional<Violation> violation_of(const LogEntry& entry, const Confinement& confinement);

}  // namespace sbx::seatbelt
