#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "policy/load/document.hpp"
#include "policy/violation/violation.hpp"

namespace sbx {

enum class Relevance : std::uint8_t { always, if_failed, never };

/// What the policy's ignore rules make of a violation in a run of `command`.
Relevance relevance_of(const Violation& violation, const std::string& command,
                       const std::vector<IgnoreRule>& rules);

/// Counts a run's violations in bounded memory. It lists the first 256 different ones, and beyond those
/// up to 16 of each sort, so that a flood of one sort cannot hide another.
class ViolationLog {
 public:
  /// Returns whether it is the first of its kind, operation and target, and was listed.
  bool add(const Violation& violation, Relevance relevance);

  /// The first that is reported whatever the exit status, and that the user could still be asked about.
  [[nodiscard]] Violation* first_unasked();

  [[nodiscard]] std::vector<Violation> listed(bool run_failed) const;
  [[nodiscard]] std::int64_t unlisted() const { return unlisted_; }
  /// What was added since the last call, as far as its first 64 different ones.
  [[nodiscard]] ViolationLog take_recent(bool call_failed);

 private:
  void add_recent(const Violation& violation, Relevance relevance);

  std::vector<std::pair<Violation, Relevance>> recent_;
  std::vector<std::pair<Violation, Relevance>> entries_;
  std::map<std::tuple<Kind, std::string, std::string>, std::size_t> index_;
  std::map<std::tuple<Kind, Obstacle, bool>, std::size_t> beyond_limit_;
  std::int64_t unlisted_ = 0;
};

}  // namespace sbx
