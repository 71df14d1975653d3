#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "platform/posix/fd.hpp"
#include "policy/environment.hpp"
#include "protocol/rpc/line_buffer.hpp"
#include "protocol/rpc/message.hpp"
#include "protocol/rpc/methods.hpp"

namespace sbx {

/// A connection to the daemon, for one thread. The daemon's errors are thrown as RpcError, and so is
/// its going away, as `disconnected`.
class Client {
 public:
  /// Starts the daemon from the folder `programs` if none is running.
  static Client connect(Socket socket, const Environment& environment, const std::string& programs);
  /// Nothing if no daemon is running.
  static std::optional<Client> connect_if_running(Socket socket, const Environment& environment);

  /// From inside the sandbox, to the channel that serves the session's actions.
  static Client connect_to_actions();

  /// Whether the daemon has that capability.
  [[nodiscard]] bool has(const std::string& capability) const;

  /// Throws, with the remedy, if the daemon is older than this library. `connect` has done so.
  void require_current() const;

  /// Sends a request and waits for its result. Other messages stay for `receive`.
  json::object call(std::string_view method, json::object params = {});
  /// Sends a request and returns its id.
  std::int64_t send(std::string_view method, json::object params);
  /// Waits for the next response or notification.
  Message receive();

  // For a caller with its own `poll`: take what is `buffered`, wait for `fd`, then `fill`.
  std::optional<Message> buffered();
  [[nodiscard]] int fd() const { return socket_.get(); }
  void fill();

  /// The oldest descriptor that has come with a reply and was not taken yet; none if there is none.
  Fd take_descriptor();

 private:
  explicit Client(Fd socket);
  std::optional<Message> parse_next();

  Fd socket_;
  LineBuffer lines_{max_reply_bytes};
  std::vector<std::string> capabilities_;
  std::deque<Message> kept_;
  std::vector<Fd> descriptors_;
  std::int64_t next_id_ = 0;
};

}  // namespace sbx
