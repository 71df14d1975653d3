#pragma once

#include "policy/protection/harm.hpp"

namespace sbx {

/// `harm_in` for one of git's configuration files.
std::optional<Harm> harm_in_git_config(const ProposedChange& change, const Protector& protector,
                                       const NetworkRules& network);

}  // namespace sbx
