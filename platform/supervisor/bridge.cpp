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

Bridge::Bridge(DaemonLink& link, std::vector<Port> ports, Identifier identify, int connections)
    : link_(link), ports_(std::move(ports)), identify_(std::move(identify)), connections_(connections) {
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
  Handover handover{service, ++last_ticket_, caller->program, caller->pid};
  if (service != Service::tunnel) {
    if (send_packet(connections_, handover_label(handover), socket.get()))
      sent_.emplace(last_ticket_, std::move(socket));
    return;
  }
  link_.send(
      report::Dial{last_ticket_, {Host::of(to->address), to->port}, true, caller->program, caller->pid});
  dialled_.try_emplace(last_ticket_, std::move(socket), std::move(handover));
}

void Bridge::release(const order::Release& release) {
  sent_.erase(release.ticket);
  const auto dialled = dialled_.extract(release.ticket);
  if (!dialled) return;
  auto& [socket, handover] = dialled.mapped();
  if (release.error != 0) return reset(std::move(socket));
  send_packet(connections_, handover_label(handover), socket.get());
}

}  // namespace sbx
