#pragma once

#include <string>

#include "daemon/startup/daemon_paths.hpp"
#include "platform/posix/result_file.hpp"

namespace sbx {

/// The result file of a run in the background. Until it is written, a note in the state directory lets the
/// next daemon write it, should this one die.
class PromisedResult {
 public:
  /// `if_lost` is what the next daemon would write.
  PromisedResult(const DaemonPaths& paths, ResultFile file, const RunResult& if_lost);
  PromisedResult(const PromisedResult&) = delete;
  PromisedResult& operator=(const PromisedResult&) = delete;
  ~PromisedResult() { remove_note(); }

  void write(const RunResult& result) const;

 private:
  void remove_note() const;

  ResultFile file_;
  std::string note_;
};

/// Writes the result files that an earlier life of this daemon still owed.
void write_lost_results(const DaemonPaths& paths);

}  // namespace sbx
