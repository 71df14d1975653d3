#include "tests/support/processes.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "tests/support/patience.hpp"

namespace sbx::test {

bool is_alive(pid_t process) { return parent_of(process) != 0; }

void end_descendants() {
  static_cast<void>(eventually([] {
    for (const pid_t child : living_children(::getpid())) ::kill(child, SIGKILL);
    pid_t reaped = 1;
    while (reaped > 0) reaped = ::waitpid(-1, nullptr, WNOHANG);
    return reaped < 0;
  }));
}

}  // namespace sbx::test
