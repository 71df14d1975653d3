#include "platform/supervisor/bridge.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <optional>
#include <utility>
#include <vector>

#include "platform/posix/files.hpp"
#include "platform/posix/unix_socket.hpp"
#include "tests/catch.hpp"

namespace sbx {
namespace {

TEST_CASE("a bridge keeps a socket until the daemon has it", "[seatbelt]") {
  sockaddr_in storage{};
  storage.sin_family = AF_INET;
  storage.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::vector<Bridge::Port> ports;
  ports.push_back({Fd(::socket(AF_INET, SOCK_STREAM, 0)), Service::proxy});
  const int listener = ports[0].listener.get();
  REQUIRE(::bind(listener, address, size) == 0);
  REQUIRE(::listen(listener, 1) == 0);
  REQUIRE(::getsockname(listener, address, &size) == 0);
  const auto [daemons, supervisors] = make_socket_pair(SOCK_SEQPACKET);
  DaemonLink link;
  Bridge bridge(
      link, std::move(ports), [](const Endpoint&, const Endpoint&) { return Bridge::Caller{"curl", 7}; },
      supervisors.get());

  const Fd client(::socket(AF_INET, SOCK_STREAM, 0));
  REQUIRE(::connect(client.get(), address, size) == 0);
  await_readable({listener}, -1);
  bridge.attend();
  Packet packet = receive_packet(daemons.get()).value();
  REQUIRE(packet.fd.get() >= 0);
  packet.fd.close();
  CHECK_FALSE(await_readable({client.get()}, 0)[0]);
  bridge.release({parse_handover(packet.bytes).ticket, false});
  CHECK(read_all(client.get()).empty());
}

}  // namespace
}  // namespace sbx
