#pragma once

#include <string>

#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"

namespace sbx::test {

/// `sbxctl run --background OPTIONS -c TEXT`, which must succeed. Returns the run's id.
std::string start_job(Sandbox& box, const std::string& text, const Words& options = {});
/// Waits until a line of the job's output matches, and returns it.
std::string await_line(Sandbox& box, const std::string& run, const std::string& pattern);
/// What `sbxctl ps OPTIONS` lists.
std::vector<Json> listed_runs(Sandbox& box, const Words& options = {});

/// Shell text that waits for `let_go`.
inline std::string until_let_go() { return "until [ -e go ]; do sleep 0.02; done; "; }
inline void let_go(const Sandbox& box) { write_file(box.workspace + "/go", ""); }

}  // namespace sbx::test
