#include "tests/support/stage.hpp"

#include <grp.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "platform/posix/files.hpp"
#include "platform/posix/places.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"
#include "tests/support/processes.hpp"
#include "tests/support/system.hpp"

namespace sbx::test {
namespace {

namespace fs = std::filesystem;

constexpr uid_t nobody = 65534;

bool is_root() { return ::geteuid() == 0; }

/// The default profile may write these, so nothing in them could stand for "outside".
bool is_shared_temporary(const std::string& path) {
  return is_within(path, "/tmp") || is_within(path, "/var/tmp") || is_within(path, "/dev/shm") ||
         is_within(path, "/private");
}

std::string make_folder() {
  using Paths = std::vector<std::string>;
  // The build folder may lie where only root can enter.
  const Paths parents = is_root() ? Paths{"/var/lib", "/run"}
                                  : Paths{program_directory(), account_home(),
                                          variable(current_environment(), "XDG_RUNTIME_DIR")};
  for (const std::string& parent : parents) {
    std::error_code missing;
    const std::string real = fs::canonical(parent, missing);
    std::string folder = real + "/sbx-test-XXXXXX";
    if (!missing && !is_shared_temporary(real) && ::mkdtemp(folder.data()) != nullptr) return folder;
  }
  throw SystemError(EACCES,
                    "the system tests need a folder outside /tmp, /var/tmp and /dev/shm; build in one");
}

/// tests/programs/sanitizer_options.cpp has them written here. Returns whether there were any.
bool show_sanitizer_reports(const std::string& folder) {
  bool found = false;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (!entry.path().filename().string().starts_with("sanitizer-report")) continue;
    write_all(STDERR_FILENO, "FAILED: a sanitizer reports:\n" + try_read_file(entry.path()).value_or(""));
    found = true;
  }
  return found;
}

[[noreturn]] void clean_up_after(pid_t tests, const std::string& folder) {
  // Ctrl-C reaches the whole group, and ends the child.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) static_cast<void>(std::signal(signal, SIG_IGN));
  const int status = wait_for(tests);
  end_descendants();
  const bool reported = show_sanitizer_reports(folder);
  remove_tree(folder);
  if (reported) std::_Exit(EXIT_FAILURE);
  std::_Exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

void copy_programs(const Stage& made) {
  const fs::path built = program_directory();
  fs::copy(built / "../bin", made.programs);
  fs::copy(built / "programs", made.tools, fs::copy_options::recursive);
}

void become_nobody(const std::string& folder) {
  for (const auto& entry : fs::recursive_directory_iterator(folder))
    check(::lchown(entry.path().c_str(), nobody, nobody), "chown");
  check(::chown(folder.c_str(), nobody, nobody), "chown");
  check(::setgroups(0, nullptr), "setgroups");
  check(::setgid(nobody), "setgid");
  check(::setuid(nobody), "setuid");
}

Stage enter_stage() {
  const std::string folder = make_folder();
  watch_descendants();
  if (const pid_t tests = check(::fork(), "fork"); tests != 0) clean_up_after(tests, folder);

  Stage made{folder, folder + "/bin", folder + "/tools"};
  ::umask(022);
  copy_programs(made);
  if (is_root()) {
    made.isolated = isolate();
    become_nobody(folder);
  }
  check(::chdir(folder.c_str()), "chdir");
  watch_descendants();
  settle_as_child();
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  return made;
}

}  // namespace

const Stage& stage() {
  static const Stage entered = enter_stage();
  return entered;
}

}  // namespace sbx::test
