#include "platform/linux/bubblewrap/run_ports.hpp"

#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <netinet/in.h>
#include "platform/posix/system_error.hpp"
#include "protocol/rpc/methods.hpp"

namespace sbx {

std::map<std::uint16_t, Service> ports_for(const NetworkRules& rules) {
  constexpr std::size_t max_ports = 256;
  std::map<std::uint16_t, Service> ports{
      {proxy_port, Service::proxy},
      {action_port, Service::actions},
      {53, Service::names},
      // For ssh, HTTP and HTTPS without the proxy variables. No command could listen on these itself.
      {22, Service::tunnel},
      {80, Service::tunnel},
      {443, Service::tunnel}};
  for (const HostRule& rule : rules.hosts) {
    const std::uint16_t port = rule.pattern.example().port;
    if (rule.effect == Effect::allow && port != 0) ports.emplace(port, Service::tunnel);
  }
  if (ports.size() > max_ports) throw std::runtime_error("the rules name more than 250 ports; name fewer");
  return ports;
}

void route_everything_here(const Fd& routing) {
  constexpr std::uint32_t loopback_index = 1;
  const struct {
    nlmsghdr header;
    rtmsg route;
    rtattr device;
    std::uint32_t index;
  } request{{sizeof request, RTM_NEWROUTE, NLM_F_REQUEST | NLM_F_CREATE | NLM_F_ACK, 0, 0},
            {AF_INET, 0, 0, 0, RT_TABLE_LOCAL, RTPROT_STATIC, RT_SCOPE_HOST, RTN_LOCAL, 0},
            {sizeof(rtattr) + sizeof loopback_index, RTA_OIF},
            loopback_index};
  // With an address, the kernel goes by the rights of the sender and not of whoever made the socket.
  const sockaddr_nl kernel{AF_NETLINK, 0, 0, 0};
  constexpr const char* doing = "cannot route the run's network";
  check(::sendto(routing.get(), &request, sizeof request, 0, reinterpret_cast<const sockaddr*>(&kernel),
                 sizeof kernel),
        doing);
  struct {
    nlmsghdr header;
    int error;
  } reply{};
  check(::recv(routing.get(), &reply, sizeof reply, 0), doing);
  if (reply.error != 0) throw SystemError(-reply.error, doing);
}

Bridge::Port listen_inside(Fd socket, std::uint16_t port, Service service) {
  const bool is_ours = service == Service::proxy || service == Service::actions;
  sockaddr_storage address{};
  const socklen_t size =
      write_endpoint({*IpAddress::parse(is_ours ? "127.0.0.1" : "0.0.0.0"), port}, AF_INET, address);
  constexpr const char* doing = "cannot listen in the run's network";
  check(::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), size), doing);
  check(::listen(socket.get(), SOMAXCONN), doing);
  return {std::move(socket), service};
}

}  // namespace sbx
