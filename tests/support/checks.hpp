#pragma once

#include <string>

#include "tests/catch.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/skip.hpp"

namespace sbx::test {

/// Nothing was reported. Only a back end that sees every refusal may call that clean.
void check_unreported(const Finished& ran);
/// Whether the back end cannot express the policy. It must then run nothing, and name the rule.
bool is_refused_by_mounts(Sandbox& box, const Words& options, const std::string& rule);
/// The Python text fails confined with this errno, is reported and changes no file; bare, it then succeeds.
/// On a back end that does not see refusals, any errno of a refusal will do, and any verdict but clean.
/// Returns the confined run.
Finished check_refused(Sandbox& box, const std::string& python, const std::string& error = "EACCES",
                       const Words& options = {});
/// The Python text succeeds confined, and nothing is reported.
void check_allowed(Sandbox& box, const std::string& python, const Words& options = {});
/// The shell text prints `expected` and has the same status and errors bare and confined, each time in an
/// empty folder of the workspace, and nothing is reported.
void check_as_bare(Sandbox& box, const std::string& text, const std::string& expected,
                   const Words& options = {});

/// A matcher, which Catch2's versions name differently.
inline auto mentions(const std::string& part) {
#if CATCH_VERSION_MAJOR >= 3
  return Catch::Matchers::ContainsSubstring(part);
#else
  return Catch::Matchers::Contains(part);
#endif
}

}  // namespace sbx::test
