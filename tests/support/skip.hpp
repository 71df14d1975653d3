#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>

#include "tests/catch.hpp"

namespace sbx::test {

constexpr int exit_skipped = 77;
inline bool skipped_any = false;

/// The test returns after this. CI must run everything, so there it fails.
inline void skip(const std::string& why) {
  const char* const in_ci = std::getenv("CI");
  if (in_ci != nullptr && *in_ci != '\0') FAIL("CI may not skip a test: " << why);
  std::printf("SKIPPED: %s\n", why.c_str());
  skipped_any = true;
}

}  // namespace sbx::test
