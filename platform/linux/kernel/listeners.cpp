#include "platform/linux/kernel/listeners.hpp"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstring>
#include <functional>

#include "platform/posix/fd.hpp"
#include "platform/posix/system_error.hpp"

namespace sbx {
namespace {

template <typename Record>
Record record_at(std::string_view bytes) {
  Record record{};
  bytes.copy(reinterpret_cast<char*>(&record), sizeof record);
  return record;
}

/// Skips a netlink message or attribute with its padding.
void skip(std::string_view& bytes, std::size_t size) {
  bytes.remove_prefix(std::min(std::max<std::size_t>(NLMSG_ALIGN(size), NLMSG_ALIGNTO), bytes.size()));
}

template <typename Request>
void dump(const Request& request, const std::function<void(std::string_view)>& each) {
  const Fd socket(check(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG), "sock_diag"));
  const struct {
    nlmsghdr header;
    Request request;
  } message{{sizeof message, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP, 0, 0}, request};
  check(::send(socket.get(), &message, sizeof message, 0), "sock_diag");
  std::string buffer(32768, '\0');
  for (;;) {
    const ssize_t size = check(::recv(socket.get(), buffer.data(), buffer.size(), 0), "sock_diag");
    for (std::string_view rest(buffer.data(), static_cast<std::size_t>(size));
         rest.size() >= sizeof(nlmsghdr);) {
      const auto header = record_at<nlmsghdr>(rest);
      const std::string_view body = rest.substr(0, header.nlmsg_len).substr(sizeof header);
      if (header.nlmsg_type == NLMSG_DONE || header.nlmsg_type == NLMSG_ERROR) {
        if (const int error = record_at<int>(body); error != 0) throw SystemError(-error, "sock_diag");
        return;
      }
      each(body);
      skip(rest, header.nlmsg_len);
    }
  }
}

std::uint64_t cookie_of(const std::uint32_t* halves) { return halves[0] | (std::uint64_t{halves[1]} << 32U); }

bool is_only_ipv6(std::string_view attributes) {
  while (attributes.size() > sizeof(nlattr)) {
    const auto header = record_at<nlattr>(attributes);
    if (header.nla_type == INET_DIAG_SKV6ONLY) return attributes[sizeof header] != 0;
    skip(attributes, header.nla_len);
  }
  return false;
}

std::vector<std::uint64_t> tcp_listeners_where(std::uint16_t port,
                                               const std::function<bool(const Binding&)>& counts) {
  std::vector<std::uint64_t> cookies;
  for (const int family : {AF_INET, AF_INET6}) {
    inet_diag_req_v2 request{};
    request.sdiag_family = static_cast<std::uint8_t>(family);
    request.sdiag_protocol = IPPROTO_TCP;
    request.idiag_states = 1U << TCP_LISTEN;
    request.id.idiag_sport = htons(port);
    dump(request, [&](std::string_view body) {
      const auto socket = record_at<inet_diag_msg>(body);
      const Binding binding{IpAddress::from_bytes(socket.id.idiag_src, family == AF_INET ? 4 : 16),
                            is_only_ipv6(body.substr(sizeof socket))};
      if (socket.id.idiag_sport == htons(port) && counts(binding))
        cookies.push_back(cookie_of(socket.id.idiag_cookie));
    });
  }
  return cookies;
}

}  // namespace

bool Binding::takes(const IpAddress& target) const {
  if (!address.is_unspecified()) return address == target;
  return address.is_v4() ? target.is_v4() : !target.is_v4() || !only_ipv6;
}

std::uint64_t socket_cookie(int socket) {
  std::uint64_t cookie = 0;
  socklen_t size = sizeof cookie;
  check(::getsockopt(socket, SOL_SOCKET, SO_COOKIE, &cookie, &size), "SO_COOKIE");
  return cookie;
}

std::vector<std::uint64_t> tcp_listeners(const std::optional<IpAddress>& address, std::uint16_t port) {
  return tcp_listeners_where(port, [&](const Binding& theirs) { return !address || theirs.takes(*address); });
}

std::vector<std::uint64_t> rival_listeners(const Binding& ours, std::uint16_t port) {
  return tcp_listeners_where(
      port, [&](const Binding& theirs) { return theirs.takes(ours.address) || ours.takes(theirs.address); });
}

std::vector<std::uint64_t> abstract_listeners(const std::string& name) {
  unix_diag_req request{};
  request.sdiag_family = AF_UNIX;
  request.udiag_states = ~0U;
  request.udiag_show = UDIAG_SHOW_NAME;
  std::vector<std::uint64_t> cookies;
  dump(request, [&](std::string_view body) {
    const auto socket = record_at<unix_diag_msg>(body);
    // An accepted socket shows its listener's name.
    if (socket.udiag_type != SOCK_DGRAM && socket.udiag_state != TCP_LISTEN) return;
    for (skip(body, sizeof socket); body.size() >= sizeof(rtattr);
         skip(body, record_at<rtattr>(body).rta_len)) {
      const auto attribute = record_at<rtattr>(body);
      if (attribute.rta_type == UNIX_DIAG_NAME &&
          body.substr(0, attribute.rta_len).substr(sizeof attribute) == name) {
        cookies.push_back(cookie_of(socket.udiag_cookie));
      }
    }
  });
  return cookies;
}

}  // namespace sbx
