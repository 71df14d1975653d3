#include "tests/bench/stage.hpp"

#include <fcntl.h>
#include <grp.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "client/client.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/places.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/signal_pipe.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "protocol/messages/run_result.hpp"
#include "tests/support/sandbox.hpp"

namespace sbx::bench {
namespace {

constexpr uid_t nobody = 65534;

bool is_shared_temporary(const std::string& path) {
  return std::ranges::any_of(Words{"/tmp", "/var/tmp", "/dev/shm"},
                             [&](const std::string& shared) { return is_within(path, real_path(shared)); });
}

std::string make_root() {
  // Nobody else may enter root's home, and often not its checkout.
  const Words parents = ::geteuid() == 0 ? Words{"/var/lib"} : Words{program_directory(), account_home()};
  for (const std::string& parent : parents) {
    if (parent.empty() || is_shared_temporary(real_path(parent))) continue;
    std::string root = child_path(real_path(parent), "sbx-bench-XXXXXX");
    if (::mkdtemp(root.data()) != nullptr) return root;
  }
  throw std::runtime_error("no writable place outside the temporary directories; tried " +
                           join(parents, ", "));
}

void leave_root() {
  if (::geteuid() != 0) return;
  check(::setgroups(0, nullptr), "setgroups");
  check(::setgid(nobody), "setgid");
  check(::setuid(nobody), "setuid");
}

/// Ctrl-C ends the child alone, so that the parent can still clean up.
void set_interrupt_action(void (*action)(int)) {
  for (const int signal : {SIGINT, SIGHUP, SIGQUIT}) set_signal_action(signal, action);
}

}  // namespace

Stage::Stage(const std::string& programs)
    : root_(make_root()),
      environment_{{"HOME", root_ + "/home"},
                   {"SBX_RUNTIME_DIR", root_ + "/run"},
                   {"PATH", "/usr/local/bin:/usr/bin:/bin"},
                   {"LC_ALL", "C"}} {
  try {
    furnish(programs);
  } catch (...) {
    remove_tree(root_);
    throw;
  }
}

Stage::~Stage() { remove_tree(root_); }

void Stage::furnish(const std::string& programs) const {
  std::filesystem::create_directories(workspace());
  std::filesystem::create_directory(root_ + "/bin");
  for (const std::string& program : program_files()) {
    std::filesystem::copy_file(child_path(programs, program), child_path(root_ + "/bin", program));
  }
  if (::geteuid() != 0) return;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root_)) {
    check(::lchown(entry.path().c_str(), nobody, nobody), "chown");
  }
  check(::lchown(root_.c_str(), nobody, nobody), "chown");
}

int Stage::enter(const std::function<int()>& work) const {
  std::cout.flush();
  set_interrupt_action(SIG_IGN);
  if (const pid_t child = check(::fork(), "fork"); child != 0) {
    const int status = wait_for(child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : exit_status::signal_base + WTERMSIG(status);
  }
  int status = 2;
  try {
    set_interrupt_action(SIG_DFL);
    leave_root();
    check(::chdir(workspace().c_str()), "chdir");
    // Programs are looked for on our own PATH, where ccache could stand in for the compiler.
    check(::setenv("PATH", environment_.at("PATH").c_str(), 1), "setenv");
    status = work();
  } catch (const std::exception& error) {
    std::cerr << "sbx-bench: " << error.what() << '\n';
  }
  std::cout.flush();
  std::_Exit(status);
}

Words Stage::sbxctl(const Words& arguments) const { return followed_by({root_ + "/bin/sbxctl"}, arguments); }

Words Stage::confined(const Words& command) const { return followed_by(sbxctl({"run", "--"}), command); }

void Stage::run(const Words& command) const { run_in(environment_, command); }

pid_t Stage::daemon() const {
  auto client = Client::connect_if_running(Socket::broker, environment_);
  if (!client) throw std::runtime_error("the daemon is not running");
  const json::object status = client->call("daemon.status");
  return Fields(status).small_integer("pid");
}

Environment Stage::environment_for(const std::string& daemon) const {
  const std::string folder = child_path(root_, daemon);
  make_private_directory(folder + "/state/sbx");
  Environment environment = environment_;
  environment["SBX_RUNTIME_DIR"] = folder + "/run";
  environment["XDG_STATE_HOME"] = folder + "/state";
  return environment;
}

std::string Stage::own_program() const {
  std::string copy = workspace() + "/sbx-bench";
  // The benchmark's user may be unable to enter the folder that this program is in.
  if (!std::filesystem::exists(copy)) std::filesystem::copy_file("/proc/self/exe", copy);
  return copy;
}

void run_in(const Environment& environment, const Words& command) {
  if (wait_for(spawn(command, environment, {-1, -1, STDERR_FILENO})) != 0)
    throw std::runtime_error("this failed: " + shell_line(command));
}

void write_file(const std::string& path, std::string_view text) {
  std::filesystem::create_directories(std::filesystem::absolute(path).parent_path());
  write_all(open_file(path, O_WRONLY | O_CREAT | O_TRUNC, 0644).get(), text);
}

Words followed_by(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

std::string node_program() {
  const std::string tools = variable(current_environment(), "SBX_NODE_TOOLS");
  return (tools.empty() ? "/var/cache/sbx-node-tools" : tools) + "/node22/bin/node";
}

}  // namespace sbx::bench
