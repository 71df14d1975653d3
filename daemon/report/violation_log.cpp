#include "daemon/report/violation_log.hpp"
#include <utility>

namespace sbx {
namespace {

constexpr std::size_t max_listed = 256;
constexpr std::size_t reserve_for_each_sort = 16;

bool covers(const IgnoreRule& rule, std::string_view target) {
  std::string_view text = rule.target;
  const bool at_start = text.starts_with('^');
  const bool at_end = text.ends_with('$');
  text = text.substr(at_start ? 1 : 0);
  text.remove_suffix(at_end && !text.empty() ? 1 : 0);
  if (at_start) return at_end ? target == text : target.starts_with(text);
  return at_end ? target.ends_with(text) : target.find(text) != std::string_view::npos;
}

}  // namespace

Relevance relevance_of(const Violation& violation, const std::string& command,
                       const std::vector<IgnoreRule>& rules) {
  Relevance relevance = Relevance::always;
  for (const IgnoreRule& rule : rules) {
    if (!covers(rule, violation.target)) continue;
    if (rule.command != "*" && rule.command != violation.program &&
        (rule.is_for_program || command.find(rule.command) == std::string::npos))
      continue;
    if (!rule.unless_failed) return Relevance::never;
    if (violation.operation == "read") relevance = Relevance::if_failed;
  }
  return relevance;
}

void ViolationLog::add_recent(const Violation& violation, Relevance relevance) {
  constexpr std::size_t most = 64;
  for (auto& [known, how] : recent_) {
    if (known.target != violation.target || known.operation != violation.operation) continue;
    known.count += violation.count;
    known.approval = violation.approval;
    return;
  }
  if (recent_.size() < most) recent_.emplace_back(violation, relevance);
}

ViolationLog ViolationLog::take_recent(bool call_failed) {
  ViolationLog log;
  for (const auto& [violation, relevance] : std::exchange(recent_, {})) {
    if (call_failed || relevance == Relevance::always) log.add(violation, relevance);
  }
  return log;
}

bool ViolationLog::add(const Violation& violation, Relevance relevance) {
  if (relevance == Relevance::never) return false;
  add_recent(violation, relevance);
  std::tuple key{violation.kind, violation.operation, violation.target};
  if (const auto known = index_.find(key); known != index_.end()) {
    Violation& counted = entries_[known->second].first;
    counted.count += violation.count;
    counted.approval = violation.approval;
    return false;
  }
  if (entries_.size() >= max_listed &&
      ++beyond_limit_[{violation.kind, violation.obstacle, violation.operation == "read"}] >
          reserve_for_each_sort) {
    unlisted_ += violation.count;
    return false;
  }
  index_.emplace(std::move(key), entries_.size());
  entries_.emplace_back(violation, relevance);
  return true;
}

Violation* ViolationLog::first_unasked() {
  for (auto& [violation, relevance] : entries_) {
    if (relevance == Relevance::always && violation.approval == Approval::not_asked) return &violation;
  }
  return nullptr;
}

std::vector<Violation> ViolationLog::listed(bool run_failed) const {
  std::vector<Violation> violations;
  for (const auto& [violation, relevance] : entries_) {
    if (run_failed || relevance == Relevance::always) violations.push_back(violation);
  }
  return violations;
}

}  // namespace sbx
