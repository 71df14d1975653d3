#include "tests/support/system.hpp"

#include "tests/support/resolver.hpp"

namespace sbx::test {

std::string best_backend() { return "seatbelt"; }
Words on_linux(const Words& /*cases*/) { return {}; }

Words in_directory(const std::string& directory) {
  // Only recent releases have `env -C`.
  return {"/bin/sh", "-c", R"(cd "$0" && exec "$@")", directory};
}

timespec change_time(const FileStatus& status) { return status.st_ctimespec; }

// macOS has no namespaces, no subreaper and no signal for a parent's death.
bool isolate() { return false; }
bool has_own_resolver() { return false; }
void watch_descendants() {}
void settle_as_child() {}

}  // namespace sbx::test
