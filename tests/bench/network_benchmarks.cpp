// What the proxy costs, against a server of our own on loopback.

#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>
#include <map>
#include <thread>

#include "platform/posix/files.hpp"
#include "platform/posix/internet.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "tests/bench/benchmark.hpp"
#include "tests/bench/cost.hpp"
#include "tests/bench/network_client.hpp"
#include "tests/bench/timing.hpp"

namespace sbx::bench {
namespace {

/// Takes one request at a time, which is how the client makes them.
class Server {
 public:
  Server() : listener_(check(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket")) {
    raise_descriptor_limit();
    sockaddr_storage storage{};
    auto* address = reinterpret_cast<sockaddr*>(&storage);
    socklen_t size = write_endpoint({*IpAddress::parse("127.0.0.1"), 0}, AF_INET, storage);
    check(::bind(listener_.get(), address, size), "bind");
    check(::listen(listener_.get(), SOMAXCONN), "listen");
    check(::getsockname(listener_.get(), address, &size), "getsockname");
    port_ = read_endpoint(address, size).value().port;
    thread_ = std::thread([this] { serve(); });
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() {
    ::shutdown(listener_.get(), SHUT_RDWR);
    thread_.join();
  }

  [[nodiscard]] std::string port() const { return std::to_string(port_); }

 private:
  /// A failure only closes the connection; the client reports it.
  void serve() const {
    const std::string chunk(chunk_bytes, 'x');
    std::vector<Fd> held(held_connections);
    std::size_t holds = 0;
    while (Fd client{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
      Request request = Request::echo;
      if (::read(client.get(), &request, 1) != 1) continue;
      for (std::size_t left = request == Request::download ? download_bytes : 1; left != 0;) {
        const ssize_t sent = ::send(client.get(), chunk.data(), std::min(left, chunk.size()), MSG_NOSIGNAL);
        if (sent < 0) break;
        left -= static_cast<std::size_t>(sent);
      }
      if (request == Request::hold) held.at(holds++ % held.size()) = std::move(client);
    }
  }

  Fd listener_;
  std::uint16_t port_ = 0;
  std::thread thread_;
};

/// The server, with a client and a policy for it in the workspace.
class Site {
 public:
  explicit Site(const Stage& stage)
      : stage_(stage), client_(stage.own_program()), policy_(stage.workspace() + "/policy.json") {
    const std::string name = server_name;
    write_all(open_file(policy_, O_WRONLY | O_CREAT | O_TRUNC, 0644).get(),
              R"({"network": {"allowedDomains": [")" + name + ":" + server_.port() + R"("], "hosts": {")" +
                  name + R"(": "127.0.0.1"}}})");
  }

  /// Runs the client, and gives the number that it prints to `meanwhile` before its input ends.
  void run(const std::string& route, const std::string& task,
           const std::function<void(double)>& meanwhile) const {
    Words command = route == "direct" ? Words{} : stage_.sbxctl({"run", "--policy", policy_, "--"});
    command.insert(command.end(), {client_, client_option, route, task, server_.port()});
    Pipe input = make_pipe();
    Pipe printed = make_pipe();
    const pid_t client =
        spawn(command, stage_.environment(), {input.read.get(), printed.write.get(), STDERR_FILENO});
    printed.write.close();
    std::string line;
    for (char byte = 0; ::read(printed.read.get(), &byte, 1) == 1 && byte != '\n';) line += byte;
    if (!line.empty()) meanwhile(std::stod(line));
    input.write.close();
    if (wait_for(client) != 0 || line.empty())
      throw std::runtime_error("the client failed: " + route + " " + task);
  }

  /// By route. The routes take turns, so that a change in the machine's load falls on all.
  [[nodiscard]] std::map<std::string, double> medians(const std::string& task) const {
    constexpr int rounds = 3;
    Words routes{"direct", "proxy", "plain"};
    std::map<std::string, std::vector<double>> samples;
    for (int round = 0; round < rounds; ++round) {
      for (const std::string& route : routes)
        run(route, task, [&](double one) { samples[route].push_back(one); });
      std::ranges::rotate(routes, routes.begin() + 1);
    }
    std::map<std::string, double> result;
    for (const auto& [route, all] : samples) result[route] = median(all);
    return result;
  }

 private:
  const Stage& stage_;
  Server server_;
  std::string client_;
  std::string policy_;
};

}  // namespace

std::vector<Figure> download(const Stage& stage) {
  const auto speeds = Site(stage).medians("download");
  const auto figure = [&](const char* what, const char* route) {
    const double share = speeds.at(route) / speeds.at("direct");
    return Figure{what,
                  quantity(speeds.at("direct"), 0, "MiB/s"),
                  quantity(speeds.at(route), 0, "MiB/s"),
                  quantity(share, 2, "x"),
                  "at least 0.5 x",
                  standing_of(share >= 0.5)};
  };
  return {figure("1 GiB, by CONNECT", "proxy"), figure("1 GiB, by a plain connect", "plain")};
}

std::vector<Figure> new_connection(const Stage& stage) {
  const auto times = Site(stage).medians("connect");
  const auto figure = [&](const char* what, const char* route) {
    const double extra = times.at(route) - times.at("direct");
    return Figure{what,
                  quantity(times.at("direct"), 3, "ms"),
                  quantity(times.at(route), 3, "ms"),
                  "bare + " + quantity(extra, 2, "ms"),
                  "bare + 1 ms",
                  standing_of(extra < 1)};
  };
  return {figure("by CONNECT", "proxy"), figure("by a plain connect", "plain")};
}

std::vector<Figure> open_connections(const Stage& stage) {
  const Site site(stage);
  const Words other = stage.confined({"true"});
  const auto time_starts = [&](std::vector<double>& times) {
    for (int start = 0; start < 25; ++start) times.push_back(milliseconds_of([&] { stage.run(other); }));
  };
  std::vector<double> alone;
  std::vector<double> beside;
  double daemon = 0;
  double warden = 0;
  for (const char* route : {"proxy", "plain", "proxy", "plain"}) {
    time_starts(alone);
    site.run(route, "hold", [&](double parent) {
      daemon = std::max(daemon, megabytes(stage.daemon(), "VmRSS"));
      warden = std::max(warden, megabytes(static_cast<pid_t>(parent), "VmRSS"));
      time_starts(beside);
    });
  }
  const double ratio = median(beside) / median(alone);
  return {{"1,000 open, daemon", "", "", quantity(daemon, 1, "MB"), "under 64 MB", standing_of(daemon < 64)},
          {"1,000 open, warden", "", "", quantity(warden, 1, "MB")},
          {"another run, none open", "", quantity(median(alone), 2, "ms"), ""},
          {"another run, 1,000 open", "", quantity(median(beside), 2, "ms"), quantity(ratio, 2, "x"), "1.1 x",
           standing_of(ratio <= 1.1)}};
}

}  // namespace sbx::bench
