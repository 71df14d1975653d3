#include "platform/posix/activation.hpp"

#include <fcntl.h>
#include <launch.h>

#include <cstdlib>
#include <span>

namespace sbx {

const ServiceManager native_service_manager = ServiceManager::launchd;

Activation Activation::take() {
  Activation given;
  // The keys of `Sockets` in the property list. The call fails where launchd has not started this process.
  for (const char* name : {"broker", "admin"}) {
    int* descriptors = nullptr;
    std::size_t count = 0;
    if (::launch_activate_socket(name, &descriptors, &count) != 0) continue;
    for (const int fd : std::span(descriptors, count)) {
      ::fcntl(fd, F_SETFD, FD_CLOEXEC);
      given.listeners.emplace_back(fd);
    }
    std::free(descriptors);  // NOLINT(cppcoreguidelines-no-malloc): launchd's interface asks for it.
  }
  return given;
}

/// launchd has no such report.
void Activation::report_ready() const {}

}  // namespace sbx
