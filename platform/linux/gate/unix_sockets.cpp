#include "platform/linux/gate/unix_sockets.hpp"

#include <fcntl.h>

#include <algorithm>

#include "platform/linux/call/lookup.hpp"
#include "platform/linux/call/tree_lock.hpp"
#include "platform/linux/gate/file_checks.hpp"
#include "platform/linux/kernel/listeners.hpp"
#include "platform/posix/system_error.hpp"

namespace sbx::gated {
namespace {

void check_hosts_socket(Call& call, const std::string& socket) {
  if (const NetworkDecision decision = call.network().decide_socket(socket); !decision.allowed)
    throw Refusal(socket_violation(socket, decision));
}

/// A file system soon gives an inode's number to the next file, so the time of birth is part of the name.
template <typename Use>
auto with_identity(int directory, const std::string& name, Use use) {
  struct statx file{};
  check(::statx(directory, name.c_str(), AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW,
                STATX_INO | STATX_BTIME | STATX_CTIME, &file),
        "statx");
  const statx_timestamp born = (file.stx_mask & STATX_BTIME) != 0 ? file.stx_btime : file.stx_ctime;
  return use(Claims::Identity{file.stx_dev_major, file.stx_dev_minor, file.stx_ino,
                              static_cast<std::uint64_t>(born.tv_sec), born.tv_nsec});
}

Reply bind_path(Call& call, const CallersSocket& socket, const SocketAddress& address) {
  // The kernel looks the name up again, and then the new file is claimed. No name may change meanwhile.
  const TreeLock lock(call, address.unix_name(), TreeLock::Mode::exclusive);
  Lookup lookup(call, {AT_FDCWD, address.unix_name()});
  const Fd start = lookup.start();
  const Entry entry = lookup.entry();
  lock.cover(lookup.is_direct() ? entry.path : "/");
  if (entry.status()) return Reply::error(EADDRINUSE);
  check_creation(call, entry, S_IFSOCK);
  // `getsockname` must give the name as the caller spelt it, so it is kept wherever it means the same here.
  const bool respell = lookup.is_personal();
  const SocketAddress bound = respell ? SocketAddress::of_path(entry.spelt()) : address;
  call.adopt_umask();
  call.confirm();
  if (respell || start) check(::fchdir(respell ? entry.directory.get() : start.get()), "fchdir");
  Reply reply = Reply::of(
      call.state().undo.create(entry, [&] { return ::bind(socket.fd.get(), bound.get(), bound.size()); }));
  check(::chdir("/"), "chdir");
  if (reply.result != 0) return reply;
  with_identity(entry.directory.get(), entry.name, [&](Claims::Identity identity) {
    call.state().claims.add(Claims::Thing::socket_file, identity);
  });
  return reply;
}

void check_abstract(Call& call, const std::string& name) {
  const std::vector<std::uint64_t> holders = abstract_listeners(name);
  if (holders.empty()) throw SystemError(ECONNREFUSED, "connect");
  const auto is_ours = [&](std::uint64_t cookie) {
    return call.state().claims.has(Claims::Thing::socket, {cookie});
  };
  if (!std::ranges::all_of(holders, is_ours)) check_hosts_socket(call, "@" + name.substr(1));
}

Pinned check_path(Call& call, const std::string& name) {
  Pinned file = pin_at(call, {AT_FDCWD, name}, 0);
  check(::faccessat(AT_FDCWD, file.handle().c_str(), W_OK, AT_EACCESS), "access");
  if (!S_ISSOCK(file.status.st_mode)) throw SystemError(ECONNREFUSED, "connect");
  const auto is_ours = [&](Claims::Identity identity) {
    return call.state().claims.has(Claims::Thing::socket_file, identity);
  };
  if (!with_identity(file.fd.get(), "", is_ours)) check_hosts_socket(call, file.path);
  return file;
}

/// Throws unless the address may be reached. Returns the socket's file, if the address is a path.
std::optional<Pinned> check_unix_target(Call& call, const SocketAddress& address) {
  const std::string name = address.unix_name();
  // Without a name the kernel fails the call, or disconnects a datagram socket.
  if (name.empty()) return std::nullopt;
  if (name.front() != '\0') return check_path(call, name);
  check_abstract(call, name);
  return std::nullopt;
}

}  // namespace

Reply bind_unix(Call& call, const CallersSocket& socket, const SocketAddress& address) {
  if (const std::string name = address.unix_name(); !name.empty() && name.front() != '\0')
    return bind_path(call, socket, address);
  call.confirm();
  call.state().claims.add(Claims::Thing::socket, {socket_cookie(socket.fd.get())});
  return Reply::of(::bind(socket.fd.get(), address.get(), address.size()));
}

Reply connect_unix(Call& call, const CallersSocket& socket, const SocketAddress& address) {
  const auto file = check_unix_target(call, address);
  return socket.connect(call, file ? SocketAddress::of_path(file->handle()) : address);
}

Reply send_unix(Call& call, const CallersSocket& socket, const SocketAddress& address) {
  constexpr std::size_t beyond_any_buffer = std::size_t{16} << 20U;
  if (call.argument(2) > beyond_any_buffer) return Reply::error(EMSGSIZE);
  const auto file = check_unix_target(call, address);
  const SocketAddress target = file ? SocketAddress::of_path(file->handle()) : address;
  const std::string bytes = call.read_bytes(call.argument(1), call.argument(2));
  const int flags = call.integer(3) | MSG_NOSIGNAL;
  const auto send = [&](int more) {
    return ::sendto(socket.fd.get(), bytes.data(), bytes.size(), flags | more, target.get(), target.size());
  };
  call.confirm();
  const ssize_t sent = send(MSG_DONTWAIT);
  if (sent >= 0 || errno != EAGAIN || (flags & MSG_DONTWAIT) != 0) return Reply::of(sent);
  return socket.perform(call, [&] { return send(0); }, EAGAIN);
}

}  // namespace sbx::gated
