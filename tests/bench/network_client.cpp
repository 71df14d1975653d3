#include "tests/bench/network_client.hpp"

#include <sys/resource.h>
#include <sys/socket.h>

#include <iostream>

#include "platform/posix/files.hpp"
#include "platform/posix/internet.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/supervision/supervision.hpp"
#include "policy/text.hpp"
#include "tests/bench/timing.hpp"

namespace sbx::bench {
namespace {

using namespace std::string_literals;

Endpoint loopback(std::uint16_t port) { return {*IpAddress::parse("127.0.0.1"), port}; }

Fd connect_to(const Endpoint& endpoint) {
  Fd socket(check(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
  sockaddr_storage storage{};
  const socklen_t size = write_endpoint(endpoint, AF_INET, storage);
  check(::connect(socket.get(), reinterpret_cast<const sockaddr*>(&storage), size), "connect");
  return socket;
}

std::string receive(const Fd& socket, std::size_t size) {
  std::string bytes(size, '\0');
  if (check(::recv(socket.get(), bytes.data(), size, MSG_WAITALL), "recv") != std::ssize(bytes))
    throw std::runtime_error("the connection ended early");
  return bytes;
}

/// Asks the stub directly, so that the machine's resolver settings play no part.
IpAddress stand_in_address() {
  std::string query = "id\1\0\0\1\0\0\0\0\0\0"s;
  for (const std::string& label : split(server_name, '.')) query += static_cast<char>(label.size()) + label;
  query += "\0\0\1\0\1"s;
  const Fd stub = connect_to(loopback(53));
  write_all(stub.get(), std::string{'\0', static_cast<char>(query.size())} + query);
  const std::string answer = receive(stub, static_cast<unsigned char>(receive(stub, 2).back()));
  if (answer.size() <= query.size()) throw std::runtime_error("the stub resolver gave no address");
  return IpAddress::from_bytes(&answer.at(answer.size() - 4), 4);
}

class Route {
 public:
  Route(const std::string& name, std::uint16_t port) : first_hop_(loopback(port)) {
    if (name == "plain") first_hop_.address = stand_in_address();
    if (name != "proxy") return;
    first_hop_.port = proxy_port;
    tunnel_request_ = "CONNECT "s + server_name + ":" + std::to_string(port) + " HTTP/1.1\r\n\r\n";
  }

  /// Returns once the first byte of the answer has come, so that the whole way is known to be open.
  [[nodiscard]] Fd open(Request request) const {
    constexpr std::string_view established = "HTTP/1.1 200 Connection established\r\n\r\n";
    Fd socket = connect_to(first_hop_);
    if (!tunnel_request_.empty()) {
      write_all(socket.get(), tunnel_request_);
      if (receive(socket, established.size()) != established)
        throw std::runtime_error("the proxy gave no tunnel");
    }
    write_all(socket.get(), std::string(1, static_cast<char>(request)));
    receive(socket, 1);
    return socket;
  }

 private:
  Endpoint first_hop_;
  std::string tunnel_request_;
};

double download_speed(const Route& route) {
  std::string chunk(chunk_bytes, '\0');
  const double milliseconds = milliseconds_of([&] {
    const Fd socket = route.open(Request::download);
    std::size_t total = 1;
    while (const ssize_t size = check(::read(socket.get(), chunk.data(), chunk.size()), "read"))
      total += static_cast<std::size_t>(size);
    if (total != download_bytes) throw std::runtime_error("the download is not whole");
  });
  return static_cast<double>(download_bytes >> 20U) / (milliseconds / 1000);
}

double connection_time(const Route& route) {
  std::vector<double> times(300);
  for (double& time : times) time = milliseconds_of([&] { const Fd socket = route.open(Request::echo); });
  return median(times);
}

void hold(const Route& route) {
  raise_descriptor_limit();
  std::vector<Fd> sockets(held_connections);
  for (Fd& socket : sockets) socket = route.open(Request::hold);
  std::cout << ::getppid() << '\n' << std::flush;
  read_all(STDIN_FILENO);
}

}  // namespace

int network_client(const Words& words) {
  const Route route(words.at(0), parse_number<std::uint16_t>(words.at(2)).value());
  if (const std::string& task = words.at(1); task == "hold") {
    hold(route);
  } else {
    std::cout << (task == "download" ? download_speed(route) : connection_time(route)) << '\n';
  }
  return 0;
}

void raise_descriptor_limit() {
  rlimit limit{};
  check(::getrlimit(RLIMIT_NOFILE, &limit), "getrlimit");
  limit.rlim_cur = limit.rlim_max;
  check(::setrlimit(RLIMIT_NOFILE, &limit), "setrlimit");
}

}  // namespace sbx::bench
