#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "client/authoring/policy_patch.hpp"
#include "policy/files/disk.hpp"
#include "policy/load/grant.hpp"
#include "policy/names.hpp"
#include "policy/violation/violation.hpp"

namespace sbx {

/// What the policy files say now, in one workspace.
struct PresentRules {
  FileRules files;
  NetworkRules network;
};

struct Refusal {
  Violation violation;
  const PresentRules* rules;  ///< Those of the place where it happened.
};

/// Why a refusal leads to no rule.
enum class Omission : std::uint8_t { allowed, guarded, fixed, refused, denied, unfit };

template <>
struct Names<Omission> {
  static constexpr std::array list{"allowed", "guarded", "fixed", "refused", "denied", "unfit"};
};

struct Suggestion {
  Additions additions;
  std::map<Omission, std::uint64_t> left_out;  ///< Refusals of the same act count once.
};

/// The fewest rules that would have allowed `refusals` and allow none of `vetoes`, which are what a person
/// has said no to, with patterns as their targets. `home` is a real path.
Suggestion suggest_rules(const std::vector<Refusal>& refusals, const std::vector<Permission>& vetoes,
                         const std::string& home, const Disk& disk);

}  // namespace sbx
