#pragma once

#include <memory>
#include <vector>

#include "daemon/loop/channel.hpp"

namespace sbx {

class Responder;
struct Message;

/// One client of JSON-RPC, on a socket of the daemon's or from inside the sandbox.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  /// Serves one request. If it throws, the client is told why and loses its connection.
  using Service = std::function<void(const Message&, const Responder&)>;

  Connection(EventLoop& loop, Fd socket, std::size_t line_limit, Service service);

  void send(std::string line, Fd attached = {});
  /// Sends what the client did not ask for line by line. One that falls 16 MiB behind is dropped.
  void push(std::string line);
  /// Whether a run's output should wait, until `when_drained` calls back.
  [[nodiscard]] bool is_congested() const;
  void when_drained(Callback action) { channel_.when_drained(std::move(action)); }

  /// Counts a request that keeps a worker busy, for as long as the token is kept. With eight of them, the
  /// client is not read, so that it can neither fill the daemon's memory nor starve the others.
  [[nodiscard]] std::shared_ptr<void> count_slow_request();

  /// Registers what must happen when the client goes, for as long as the returned token is kept.
  [[nodiscard]] std::shared_ptr<Callback> on_close(Callback action);

 private:
  void receive(std::string_view line);
  void close(const std::optional<RpcError>& fault);

  EventLoop& loop_;
  Service service_;
  bool dropped_ = false;
  int slow_requests_ = 0;
  std::vector<std::weak_ptr<Callback>> on_close_;
  Channel channel_;
};

}  // namespace sbx
