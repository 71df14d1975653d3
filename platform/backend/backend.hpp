#pragma once

#include <sys/types.h>

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "platform/posix/fd.hpp"
#include "platform/supervision/supervision.hpp"

namespace sbx {

/// What a back end declares about itself. The daemon goes by this alone.
struct Abilities {
  bool sees_every_refusal = false;  ///< So that a run without one is `clean` and not `unknown`.
  bool keeps_changes = false;       ///< So that a run can be undone.
  bool connects_directly = false;   ///< Whether an open network is the machine's own, with its resolver.
  bool guards_later_files = false;  ///< Whether a rule holds for a path that appears after the start.
  bool judges_writes = false;  ///< Whether it protects files by what they are, and stages writes to them.
  /// If not empty, what a command could do here that it can do under no other. The user must accept that
  /// first.
  std::string needs_consent{};
  /// A command that takes a snapshot of the machine's disks; empty if there is none.
  std::vector<std::string> snapshot_command{};

  /// The bytes of a library that its commands should load; empty if there is none.
  std::string_view preload{};
  // In sentences, for people.
  std::string enforces{};
  std::string observes{};
  std::vector<std::string> weaker_guards{};  ///< Each built-in guard that holds less here, and how.
};

/// Something about this machine that keeps a back end from working, or from working in full.
struct Finding {
  std::string problem;
  std::string remedy;
};

/// The process that confines one run and reaps its tree. It speaks the messages of `supervision.hpp`.
struct Supervisor {
  pid_t process;
  Fd channel;
  Fd connections;  ///< Packets, each with a `Handover` and a socket.
};

/// What the runs of one session share, so that they can reach each other and nothing else.
class SessionSandbox {
 public:
  SessionSandbox() = default;
  SessionSandbox(const SessionSandbox&) = delete;
  SessionSandbox& operator=(const SessionSandbox&) = delete;
  virtual ~SessionSandbox() = default;

  /// Starts a supervisor whose command will have these as descriptors 0 to 2. It waits for its launch.
  virtual Supervisor start(const std::array<int, 3>& streams) = 0;
};

class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual Abilities abilities() const = 0;
  /// Throws, with the cause and the remedy, if this machine lacks something that the back end needs.
  virtual std::unique_ptr<SessionSandbox> open_sandbox() = 0;
  /// For each of the rules that it cannot enforce: a sentence with its name, the reason and the remedy.
  /// Its supervisors refuse to start under these. It may read the disk, and any thread may call it.
  [[nodiscard]] virtual std::vector<std::string> objections(const Confinement&) const { return {}; }
  /// `failure` is why its probe failed; empty if it passed.
  [[nodiscard]] virtual std::vector<Finding> examine(const std::string& /*failure*/) const { return {}; }
};

/// A supervisor's program as it was when the daemon started, so that the two never differ in version.
class SupervisorProgram {
 public:
  /// With `outlives_upgrade`, it is still started after its file has been replaced. That takes /proc, and a
  /// program that never needs its own path.
  explicit SupervisorProgram(std::string path, bool outlives_upgrade = false);

  /// For `SessionSandbox::start`. The supervisor gets no environment, so that nothing in one can steer it.
  [[nodiscard]] Supervisor start(const std::array<int, 3>& streams, const std::vector<int>& extra) const;

 private:
  [[nodiscard]] bool is_in_place() const;
  [[nodiscard]] pid_t spawn_same(const std::vector<int>& descriptors) const;

  std::string path_;
  Fd file_;
  bool outlives_upgrade_;
};

/// This system's back ends, the best first. `programs` is the folder of sbx's programs.
std::vector<std::unique_ptr<Backend>> system_backends(const std::string& programs);

}  // namespace sbx
