#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <set>
#include <string>

namespace sbx {

class Call;
class GateState;

/// Follows what a run does to the parts of repositories that stay writable, but count later: refs, and the
/// state of an unfinished rebase.
class RepositoryWatch {
 public:
  explicit RepositoryWatch(GateState& gate) : gate_(gate) {}

  // These come before the change, and need the tree lock.

  void note_change(Call& call, const std::string& path);
  /// The git directory that is at `now` will be at `then`, and a command may have written all of it.
  void note_arrival(Call& call, const std::string& now, const std::string& then);
  /// A directory is being renamed.
  void note_move(const std::string& from, const std::string& to);

  // These take the lock.

  /// Takes the commands that the run has added out of each to-do list, and stages the whole list.
  void defuse_sequences();
  void close_records(bool only_if_quiet);
  [[nodiscard]] bool is_busy(bool with_sequences) const {
    return has_records_ || (with_sequences && has_sequences_);
  }

 private:
  void open_record(Call& call, const std::string& now, const std::string& then, bool is_suspect);
  void defuse(const std::string& path, const std::string& name, const std::string& earlier);

  GateState& gate_;
  std::set<std::string> open_records_;
  /// For each git directory, what its sequence files held before the run's first change.
  std::map<std::string, std::map<std::string, std::string>> sequences_;
  std::chrono::steady_clock::time_point last_change_;
  std::atomic<bool> has_records_ = false;
  std::atomic<bool> had_records_ = false;
  std::atomic<bool> has_sequences_ = false;
};

}  // namespace sbx
