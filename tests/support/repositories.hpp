#pragma once

#include "tests/support/checks.hpp"

namespace sbx::test {

/// A workspace with one commit, and a repository to clone in $OUTSIDE/lib.
void prepare_repositories(Sandbox& box);
/// Every line succeeds and nothing is refused. Returns the output.
std::string check_works(Sandbox& box, const std::string& text, const Words& options = {});

}  // namespace sbx::test
