#include <exception>

#include "client/sbxctl/cli/console.hpp"
#include "client/top/top.hpp"
#include "policy/text.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): if even the error cannot be printed, nothing is left to do.
int main() {
  try {
    sbx::ctl::Top().run();
    return 0;
  } catch (const std::exception& error) {
    sbx::ctl::tell(sbx::printable(error.what()));
    return 2;
  }
}
