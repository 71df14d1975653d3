#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "daemon/loop/event_loop.hpp"
#include "protocol/rpc/rpc_error.hpp"

namespace sbx {

/// Lines in both directions over a socket. Sending never blocks. While the peer leaves more than 4 MiB
/// unread, nothing more is read from it.
class Channel {
 public:
  struct Handlers {
    /// Throwing ends the channel.
    std::function<void(std::string_view)> line;
    /// The peer has gone, or sent what the error describes. A last line can still be sent.
    std::function<void(const std::optional<RpcError>&)> closed;
  };

  Channel(EventLoop& loop, Fd socket, std::size_t line_limit, Handlers handlers);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  /// A descriptor travels with the line's first byte.
  void send(std::string line, Fd attached = {});
  /// The bytes that the peer has not taken yet.
  [[nodiscard]] std::size_t backlog() const;
  /// Calls back once the backlog is empty.
  void when_drained(Callback action);
  /// While it is paused, no further line is read.
  void set_paused(bool paused);

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace sbx
