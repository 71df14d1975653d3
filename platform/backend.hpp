#pragma once

#include <sys/types.h>

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "platform/posix/fd.hpp"

namespace sbx {

/// What a back end declares about itself. The daemon goes by this alone.
struct Abilities {
  bool sees_every_refusal = false;  ///< So that a run without one is `clean` and not `unknown`.
};

/// The process that confines one run and reaps its tree. It speaks the messages of `supervision.hpp`.
struct Supervisor {
  pid_t process;
  Fd channel;
  Fd connections;  ///< Packets, each with a `Handover` and a socket.
};

/// What the runs of one session share, so that they can reach each other and nothing else.
class Enclosure {
 public:
  Enclosure() = default;
  Enclosure(const Enclosure&) = delete;
  Enclosure& operator=(const Enclosure&) = delete;
  virtual ~Enclosure() = default;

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
  virtual std::unique_ptr<Enclosure> enclose() = 0;
};

/// This system's back ends, the best first. `programs` is the folder of sbx's programs.
std::vector<std::unique_ptr<Backend>> system_backends(const std::string& programs);

/// Runs a command under the back end, and throws unless an allowed write works and a forbidden one fails.
/// `scratch` is an empty directory.
void prove_confinement(Backend& backend, const std::string& scratch);

}  // namespace sbx
