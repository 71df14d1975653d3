#pragma once

#include "policy/violation/reason.hpp"

namespace sbx {

/// A rule's description, which may be empty, with the cause as a clause after it.
std::string in_words(const std::string& rule, const Cause& cause);

}  // namespace sbx
