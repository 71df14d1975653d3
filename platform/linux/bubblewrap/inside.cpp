#include "platform/linux/bubblewrap/inside.hpp"

#include <fcntl.h>
#include <linux/netlink.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <cstdio>
#include <stdexcept>
#include "platform/linux/bubblewrap/bwrap_command.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/posix/unix_socket.hpp"
#include "platform/supervisor/serve_daemon.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

void pass_out(const Fd& fd, const char* what) {
  if (!fd || !send_packet(inside_fd::set_up, "d", fd.get())) throw SystemError(errno, what);
}

void enter(unsigned sockets) {
  if (::getpid() != 1) throw std::runtime_error("only sbxd may give that option");
  pass_out(open_file("/", O_PATH), "the root");
  pass_out(open_file("/proc/self/mountinfo", O_RDONLY), "the table of mounts");
  pass_out(Fd(::socket(AF_NETLINK, SOCK_DGRAM, NETLINK_ROUTE)), "a routing socket");
  for (unsigned made = 0; made < sockets; ++made) pass_out(Fd(::socket(AF_INET, SOCK_STREAM, 0)), "a socket");
  ::close(inside_fd::set_up);
  // Commands can neither signal the first process of their namespace nor, after this, look into it.
  check(::prctl(PR_SET_DUMPABLE, 0), "PR_SET_DUMPABLE");
  for (int stream = 0; stream <= STDERR_FILENO; ++stream)
    check(::dup2(Fd(inside_fd::first_stream + stream).get(), stream), "dup2");
}

std::unique_ptr<PreparedSandbox> confine_no_further(const Confinement&) {
  throw std::logic_error("the sandbox is made already");
}

}  // namespace

int serve_inside(std::string_view sockets) {
  try {
    enter(parse_number<unsigned>(sockets).value_or(0));
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "sbx-bubblewrap: %s\n", error.what()));
    return EXIT_FAILURE;
  }
  return serve_daemon(confine_no_further);
}

}  // namespace sbx
