#pragma once

#include <string>

#include "tests/support/checks.hpp"

namespace sbx::test {

/// Puts that Node, 20 or 22, and the programs of tests/agents/package.json on the sandbox's PATH. Shell text
/// then knows as $TREE a copy of tests/agents/scripts, client/typescript, client/pi and docs/examples, from
/// which those packages can be imported. If they are not installed, it skips the test and returns false.
[[nodiscard]] bool use_node(Sandbox& box, int version = 22);

}  // namespace sbx::test
