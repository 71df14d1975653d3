#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>
#include "policy/load/policy.hpp"
#include "protocol/messages/run_result.hpp"

namespace sbx {

// What a command's output suggests. The command may print anything, so none of it is evidence.

/// The end of what an attempt has printed.
class OutputTail {
 public:
  void add(Stream stream, std::string_view bytes);
  /// The last 16 KiB of each stream, the errors first.
  [[nodiscard]] std::string text() const;

 private:
  std::array<std::string, 2> streams_;
};

/// The paths that it names beside an error which a sandbox gives, and that the policy would refuse. Relative
/// ones are taken from `directory`.
std::vector<Violation> guess_refusals(std::string_view output, const std::string& directory,
                                      const Policy& policy, const Disk& disk);

/// Whether it reads as if a program had failed to start a sandbox of its own.
bool tells_of_own_sandbox(std::string_view output);

}  // namespace sbx
