#define CATCH_CONFIG_RUNNER
#include "tests/catch.hpp"

int main(int count, char** words) { return Catch::Session().run(count, words) == 0 ? 0 : 1; }
