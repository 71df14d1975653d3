#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "platform/posix/fd.hpp"

namespace sbx {

/// What the system's service manager, systemd or launchd, has given this process.
struct Activation {
  std::vector<Fd> listeners;  ///< They close on exec.
  std::string report_to;      ///< Where the manager listens for reports; empty if it wants none.

  /// Takes the manager's variables out of the environment, so call it once and before any thread.
  static Activation take();
  void report_ready() const;
};

enum class ServiceManager : unsigned char { systemd, launchd };
extern const ServiceManager native_service_manager;

}  // namespace sbx
