#pragma once

#include <string>
#include <vector>

#include "policy/load/policy.hpp"
#include "protocol/messages/run_result.hpp"

namespace sbx {

/// What a notice needs beyond the result itself.
struct NoticeFacts {
  std::vector<std::string> remarks;  ///< Whole sentences on how the run went, which come first.
  Policy::Roots writable;
  std::vector<std::string> withheld_variables;
  bool only_walked = false;  ///< Nothing was refused but reads that a walk over a tree went on past.
  bool tried_own_sandbox = false;
  bool reads_unwatched = false;
  std::string output{};  ///< Its end.
  std::string temporary_directory{};
};

/// Fills in the result's `notice` and `noteworthy`. The notice is for a model: the cause, and the remedy.
void write_notice(RunResult& result, const NoticeFacts& facts);

/// For a command that is still running.
std::string remark_on_repeats(const Violation& violation);

}  // namespace sbx
