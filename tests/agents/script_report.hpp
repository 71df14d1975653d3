#pragma once

#include <string>

#include "tests/agents/node_tools.hpp"

namespace sbx::test {

/// Runs a script of node:test cases, whose path is shell text. All must pass; if not, its report is shown.
void check_script(Sandbox& box, const std::string& script);

}  // namespace sbx::test
