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
};

/// Fills in the result's `notice` and `noteworthy`. The notice is for a model, and has under 20 lines.
void write_notice(RunResult& result, const NoticeFacts& facts);

}  // namespace sbx
