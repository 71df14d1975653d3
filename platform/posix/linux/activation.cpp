// The protocols of sd_listen_fds(3) and sd_notify(3). They are stable, and libsystemd would slow each start.

#include "platform/posix/activation.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstddef>
#include <cstdlib>

#include "platform/posix/native.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/text.hpp"

namespace sbx {

const ServiceManager native_service_manager = ServiceManager::systemd;

Activation Activation::take() {
  const Environment environment = current_environment();
  for (const char* name : {"LISTEN_PID", "LISTEN_FDS", "LISTEN_FDNAMES", "NOTIFY_SOCKET"}) ::unsetenv(name);
  Activation given{{}, variable(environment, "NOTIFY_SOCKET")};
  if (parse_number<pid_t>(variable(environment, "LISTEN_PID")) != ::getpid()) return given;
  const int count = parse_number<int>(variable(environment, "LISTEN_FDS")).value_or(0);
  for (int index = 0; index < count; ++index) {
    const int fd = STDERR_FILENO + 1 + index;
    check(::fcntl(fd, F_SETFD, FD_CLOEXEC), "LISTEN_FDS counts a descriptor that is not open");
    given.listeners.emplace_back(fd);
  }
  return given;
}

void Activation::report_ready() const {
  sockaddr_un address{};
  if (report_to.empty() || report_to.size() >= sizeof address.sun_path) return;
  address.sun_family = AF_UNIX;
  report_to.copy(address.sun_path, report_to.size());
  if (report_to.front() == '@') address.sun_path[0] = '\0';
  constexpr std::string_view message = "READY=1";
  // If this fails, the manager's time-out tells the user.
  ::sendto(try_make_socket(AF_UNIX, SOCK_DGRAM).get(), message.data(), message.size(), MSG_NOSIGNAL,
           reinterpret_cast<const sockaddr*>(&address),
           static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + report_to.size()));
}

}  // namespace sbx
