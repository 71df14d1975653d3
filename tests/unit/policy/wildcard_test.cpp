#include "policy/wildcard.hpp"

#include "tests/catch.hpp"

namespace sbx {

TEST_CASE("a wildcard matches within one name") {
  CHECK(wildcard_matches("*.pem", "key.pem"));
  CHECK(wildcard_matches("*.pem", ".pem"));
  CHECK_FALSE(wildcard_matches("*.pem", "key.pem.txt"));
  CHECK(wildcard_matches("caf?", "café"));
  CHECK(wildcard_matches("[a-c]x", "bx"));
  CHECK_FALSE(wildcard_matches("[!a-c]x", "bx"));
}

}  // namespace sbx
