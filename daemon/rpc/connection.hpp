#pragma once

#include <memory>
#include <vector>

#include "daemon/loop/channel.hpp"
#include "protocol/rpc/methods.hpp"

namespace sbx {

struct Broker;
struct Message;

/// One client. What is not JSON-RPC costs it the connection; a bad request gets an error.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Broker& broker, Fd socket, Socket kind);

  [[nodiscard]] Socket socket() const { return kind_; }
  void greet() { greeted_ = true; }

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
  void dispatch(const Message& message);
  void close(const std::optional<RpcError>& fault);

  Broker& broker_;
  Socket kind_;
  bool greeted_ = false;
  bool dropped_ = false;
  int slow_requests_ = 0;
  std::vector<std::weak_ptr<Callback>> on_close_;
  Channel channel_;
};

}  // namespace sbx
