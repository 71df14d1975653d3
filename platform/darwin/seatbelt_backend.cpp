#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <stdexcept>

#include "platform/backend/backend.hpp"
#include "platform/darwin/log_stream.hpp"
#include "platform/darwin/seatbelt_host.hpp"
#include "platform/darwin/seatbelt_run.hpp"
#include "policy/lists.hpp"

namespace sbx {
namespace {

bool has_sandbox_exec() { return ::access(sandbox_exec, X_OK) == 0; }

bool may_read_log() {
  constexpr gid_t admin = 80;
  std::array<gid_t, NGROUPS_MAX> groups{};
  return ::geteuid() == 0 || ::getgroups(NGROUPS_MAX, groups.data()) < 0 || contains(groups, admin);
}

class SeatbeltSandbox final : public SessionSandbox {
 public:
  SeatbeltSandbox(const SupervisorProgram& program, LogStream& log) : program_(program), log_(log) {}

  Supervisor start(const std::array<int, 3>& streams) override {
    const Fd lines = log_.subscribe();
    return program_.start(streams, {lines.get()});
  }

 private:
  const SupervisorProgram& program_;
  LogStream& log_;
};

class SeatbeltBackend final : public Backend {
 public:
  explicit SeatbeltBackend(const std::string& programs) : program_(programs + "/sbx-warden") {}

  [[nodiscard]] std::string name() const override { return "seatbelt"; }
  [[nodiscard]] Abilities abilities() const override {
    return {
        .connects_directly = true,
        .guards_later_files = true,
        .snapshot_command = {"/usr/bin/tmutil", "localsnapshot"},
        .enforces =
            "rules on files, sockets and Mach services as they are when a command starts, also "
            "patterns and paths that do not exist yet; hosts through the proxy",
        .observes =
            "the proxy's refusals, and those that reach the system's log; files and services are "
            "approved after the failure",
        .weaker_guards = {
            ("code that runs later: it is known by its name alone, so a command can move it in with a folder "
             "from a temporary directory or a dependency folder, or make a repository that has no .git"),
            "caches: the entries that were there can be changed",
            ("the machine's sockets: one in a writable folder can be moved to the session's temporary "
             "directory and reached there, unless a program of yours listened at it when the command "
             "started"),
            "local ports: on an allowed one, a server on all addresses can be reached from other machines",
            "here-documents: all runs of Apple's bash keep them in /var/tmp for a moment",
            "logins: files with secrets are hidden, and programs that trust only the keychain cannot log in",
            "POSIX shared memory and semaphores are shared with your other programs"}};
  }

  std::unique_ptr<SessionSandbox> open_sandbox() override {
    if (!has_sandbox_exec()) throw std::runtime_error("it needs " + std::string(sandbox_exec));
    return std::make_unique<SeatbeltSandbox>(program_, log_);
  }

  [[nodiscard]] std::vector<std::string> objections(const Confinement& confinement) const override {
    return seatbelt::objections(confinement, existing_part);
  }

  [[nodiscard]] std::vector<Finding> examine(const std::string& failure) const override {
    std::vector<Finding> findings;
    if (!has_sandbox_exec()) {
      findings.push_back({std::string(sandbox_exec) + " is missing", "use a release of macOS that has it"});
    } else if (!failure.empty()) {
      findings.push_back({"sandbox-exec confined no command, as happens inside another sandbox",
                          "run `sbxctl shutdown`, and start sbx from a plain terminal"});
    }
    if (!may_read_log()) {
      findings.push_back(
          {"only administrators may read the system's log, so refusals of files and services "
           "are guessed from the output",
           "use an administrator's account"});
    }
    return findings;
  }

 private:
  SupervisorProgram program_;
  LogStream log_;
};

}  // namespace

std::vector<std::unique_ptr<Backend>> system_backends(const std::string& programs) {
  std::vector<std::unique_ptr<Backend>> backends;
  backends.push_back(std::make_unique<SeatbeltBackend>(programs));
  return backends;
}

}  // namespace sbx
