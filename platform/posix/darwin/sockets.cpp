#include <fcntl.h>
#include <sys/socket.h>
#include <sys/ucred.h>
#include <sys/un.h>

#include <array>

#include "platform/posix/envelope.hpp"
#include "platform/posix/native.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/posix/unix_socket.hpp"

// In libSystem, but in no public header. Gives one thread a current directory of its own, or with -1 none.
extern "C" int pthread_fchdir_np(int directory);

namespace sbx {
namespace {

void set_option(const Fd& socket, int name, int value) {
  ::setsockopt(socket.get(), SOL_SOCKET, name, &value, sizeof value);
}

Fd adopt(int number, int family) {
  Fd socket(number);
  if (!socket) return socket;
  ::fcntl(number, F_SETFD, FD_CLOEXEC);
  // A Unix socket holds only 8 KiB unless told otherwise.
  constexpr int room = 256 << 10;
  if (family == AF_UNIX) {
    for (const int name : {SO_SNDBUF, SO_RCVBUF}) set_option(socket, name, room);
  }
  return socket;
}

}  // namespace

Fd try_make_socket(int family, int type) { return adopt(::socket(family, type, 0), family); }

int with_short_path(int directory, const std::string& name,
                    const std::function<int(const std::string&)>& call) {
  if (::pthread_fchdir_np(directory) != 0) return -1;
  const int result = call(name);
  const int error = errno;
  ::pthread_fchdir_np(-1);
  errno = error;
  return result;
}

Fd try_accept(int listener) {
  // It has its listener's buffer sizes.
  Fd socket = adopt(::accept(listener, nullptr, nullptr), AF_UNSPEC);
  if (socket) ::fcntl(socket.get(), F_SETFL, O_NONBLOCK);
  return socket;
}

std::pair<Fd, Fd> make_socket_pair(int type) {
  std::array<int, 2> ends{};
  const bool for_packets = type == SOCK_SEQPACKET;
  check(::socketpair(AF_UNIX, for_packets ? SOCK_STREAM : type, 0, ends.data()), "socketpair");
  std::pair<Fd, Fd> pair{adopt(ends[0], AF_UNIX), adopt(ends[1], AF_UNIX)};
  // A sender waits until a whole packet fits, so that no reader is left with half of one.
  if (for_packets) {
    for (const Fd* end : {&pair.first, &pair.second}) set_option(*end, SO_SNDLOWAT, 2 * longest_packet);
  }
  return pair;
}

Peer peer_of(int socket) {
  xucred credentials{};
  socklen_t size = sizeof credentials;
  check(::getsockopt(socket, SOL_LOCAL, LOCAL_PEERCRED, &credentials, &size), "LOCAL_PEERCRED");
  // The user is remembered after the peer has closed its end, but the process is not, and is then 0.
  pid_t process = 0;
  size = sizeof process;
  ::getsockopt(socket, SOL_LOCAL, LOCAL_PEERPID, &process, &size);
  return {credentials.cr_uid, process};
}

}  // namespace sbx
