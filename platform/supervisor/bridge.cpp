#include "platform/supervisor/bridge.hpp"

#include <algorithm>
#include "platform/posix/files.hpp"
#include "platform/posix/unix_socket.hpp"

namespace sbx {
namespace {

std::optional<Endpoint> end_of(const Fd& socket, int (*ask)(int, sockaddr*, socklen_t*)) {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  return ask(socket.get(), address, &size) == 0 ? read_endpoint(address, size) : std::nullopt;
}

/// The connection has been accepted already, so a reset is the nearest thing to a refusal.
void reset(Fd socket) {
  constexpr linger at_once{1, 0};
  ::setsockopt(socket.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

}  // namespace

Bridge::Bridge(DaemonLink& link, std::vector<Port> ports, Identifier identify)
    : link_(link), ports_(std::move(ports)), identify_(std::move(identify)) {
  for (const Port& port : ports_) set_nonblocking(port.listener.get());
}

std::vector<int> Bridge::sources() const {
  std::vector<int> listeners(ports_.size());
  std::ranges::transform(ports_, listeners.begin(), [](const Port& port) { return port.listener.get(); });
  return listeners;
}

void Bridge::attend() {
  // A flood of connections must not keep the supervisor from its orders.
  constexpr int at_a_time = 64;
  for (const Port& port : ports_) {
    for (int taken = 0; taken < at_a_time; ++taken) {
      Fd socket = try_accept(port.listener.get());
      if (!socket) break;
      take(std::move(socket), port.service);
    }
  }
}

void Bridge::take(Fd socket, Service service) {
  const auto from = end_of(socket, ::getpeername);
  const auto to = end_of(socket, ::getsockname);
  const auto caller = from && to ? identify_(*from, *to) : std::nullopt;
  if (!caller) return reset(std::move(socket));
  Handover handover{service, service == Service::tunnel ? ++last_ticket_ : 0, caller->program, caller->pid};
  if (service != Service::tunnel) {
    send_packet(supervisor_fd::connections, handover_label(handover), socket.get());
    return;
  }
  link_.send(
      report::Dial{last_ticket_, {Host::of(to->address), to->port}, true, caller->program, caller->pid});
  dialled_.try_emplace(last_ticket_, std::move(socket), std::move(handover));
}

void Bridge::release(const order::Release& release) {
  const auto dialled = dialled_.extract(release.ticket);
  if (!dialled) return;
  auto& [socket, handover] = dialled.mapped();
  if (release.error != 0) return reset(std::move(socket));
  send_packet(supervisor_fd::connections, handover_label(handover), socket.get());
}

}  // namespace sbx
