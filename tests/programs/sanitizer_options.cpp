// Linked into sbx's programs in a build with sanitizers. A daemon has no standard error, and a warden no
// environment either, so a copy on a test's stage is told here to leave its report in the stage's folder.
// tests/support/stage.cpp looks there.

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

// This runs before the sanitizers are ready, so it may call nothing that they intercept or have instrumented.
namespace {

char text[8192];
long size = 0;

void add(const char* words) {
  while (*words != '\0') text[size++] = *words++;
  text[size] = '\0';
}

bool begins_with(const char* whole, const char* start) {
  while (*start != '\0' && *whole == *start) ++whole, ++start;
  return *start == '\0';
}

const char* options() {
  size = 0;
  // The search for leaks traces its own process, which neither a warden nor a confined sbxctl may.
  add("detect_leaks=0:handle_abort=1:disable_coredump=0:print_stacktrace=1");
  char path[4096];
  const long length = ::syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof(path) - 1);
  path[length < 0 ? 0 : length] = '\0';
  constexpr long stage_name = sizeof("/sbx-test-XXXXXX") - 1;
  for (long start = 0; start + stage_name < length; ++start) {
    if (!begins_with(path + start, "/sbx-test-")) continue;
    path[start + stage_name] = '\0';
    add(":log_path='");
    add(path);
    add("/sanitizer-report'");
    break;
  }
  return text;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the sanitizers' names
extern "C" {
const char* __asan_default_options() { return options(); }
const char* __ubsan_default_options() { return options(); }
const char* __tsan_default_options() { return options(); }
}
// NOLINTEND(readability-identifier-naming)
