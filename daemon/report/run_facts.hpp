#pragma once

#include "daemon/process/attempt.hpp"
#include "daemon/report/output_heuristics.hpp"
#include "daemon/report/violation_log.hpp"

namespace sbx {

/// All that is known of a run when it returns.
struct RunFacts {
  std::string run{};
  std::string session{};
  std::string backend{};
  std::string policy{};   ///< Its identity.
  std::string command{};  ///< With its secrets.
  std::string temporary_directory{};
  bool is_outside = false;
  bool sees_every_refusal = false;
  bool keeps_changes = false;
  bool reads_unwatched = false;
  bool misses_evidence = false;

  int attempts = 0;
  Ending ending = Lost{};
  std::optional<Outcome> cause{};  ///< Why sbx ended it, if it did.
  std::int64_t input_consumed = 0;
  std::optional<ShapedOutput> output{};
  OutputTail tail{};

  ViolationLog violations{};
  std::optional<Violation> asked_about{};  ///< After the first attempt had failed.
  bool retry_given_up = false;
  std::vector<std::string> withheld_variables{};
  std::vector<std::string> redacted{};  ///< Files and variables.
  std::vector<std::string> network_failures{};
  std::vector<std::string> remarks{};
};

/// The result with its notice. It looks at nothing else.
RunResult result_of(const RunFacts& facts, const Policy& policy);

}  // namespace sbx
