#define CATCH_CONFIG_RUNNER
#include "tests/catch.hpp"
#include "tests/support/skip.hpp"

int main(int count, char** words) {
  if (Catch::Session().run(count, words) != 0) return 1;
  return sbx::test::skipped_any ? sbx::test::exit_skipped : 0;
}
