#pragma once

// Only the proxy's own files include this, because Asio is slow to compile.
#include <boost/asio/awaitable.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "daemon/network/client_hello.hpp"
#include "daemon/network/run_network.hpp"
#include "daemon/network/served_connection.hpp"
#include "daemon/secrets/tls.hpp"
#include "daemon/sessions/proxy_variables.hpp"
#include "policy/logins/login_use.hpp"

namespace sbx {

template <typename Result = void>
using Task = boost::asio::awaitable<Result>;

/// Why a destination was not reached: a refusal, or else a network failure with its errno.
class Unreached : public std::runtime_error {
 public:
  Unreached(int number, const std::string& message, bool by_policy = false, bool again = false)
      : std::runtime_error(message), error(number), refused(by_policy), is_repeat(again) {}
  int error;
  bool refused;
  bool is_repeat;  ///< The run has been refused this many times.
};

/// A link's two sockets, and the steps that the services are made of. A step throws when a socket fails.
class ProxyConnection final : public ServedConnection, public std::enable_shared_from_this<ProxyConnection> {
 public:
  static constexpr std::chrono::seconds time_for_a_request{10};
  static constexpr std::chrono::seconds time_between_requests{60};
  static constexpr std::chrono::seconds time_without_traffic{3600};
  static constexpr std::uint64_t until_the_end = UINT64_MAX;

  struct End {
    boost::asio::posix::stream_descriptor socket;
    std::string unread;                ///< Received, and not yet dealt with.
    std::unique_ptr<TlsStream> tls{};  ///< If the daemon ends TLS here.
  };

  explicit ProxyConnection(LinkOrigin origin);

  /// Runs a service to its end. If it throws, both sockets are reset.
  void start(Task<> service);
  /// Runs a task beside the service. `join` waits for it, and returns whether it ended well.
  void fork(Task<> task);
  Task<bool> join();
  [[nodiscard]] bool is_joined() const { return !forked_; }

  void adopt(Fd socket) override;
  [[nodiscard]] bool is_allowed_under(const NetworkRules& rules) const override;
  void abort() override;
  [[nodiscard]] bool has_unread_request() override;
  void wind_down() override;
  [[nodiscard]] bool is_gits_first_try(const Destination& destination) const override;

  /// The connection is aborted after so long; with `renewed`, counted from the last byte that passed.
  void set_deadline(Clock::duration limit, bool renewed = false);
  /// Calls back if the client closes its end before it sends more, and before `stop_watching_client`.
  void watch_client(Callback hung_up);
  void stop_watching_client() { on_hang_up_ = {}; }
  /// Throws if the run has gone.
  [[nodiscard]] std::shared_ptr<RunNetwork> network() const;
  Task<> await_client();

  /// Adds to the end's `unread`. False at the end of the stream.
  Task<bool> receive(End* from);
  Task<> send(End* to, std::string bytes);
  /// Tells the client that its tunnel is open, in words of our own that are no traffic with the host.
  Task<> acknowledge(std::string bytes);
  /// Passes on so many bytes, or all and then the end of the stream.
  Task<> pump(End* from, End* to, std::uint64_t size);

  /// Judges the destination, and asks the user if need be. Throws Unreached.
  Task<Destination> permit(Destination destination, std::string remark = "");
  /// Throws Unreached unless the login may be used so.
  Task<> permit_login(LoginUse use, std::string source);
  /// Connects `server` to a permitted destination. Where the way leads through the user's proxy, this makes
  /// a tunnel; or, for `plain_http`, returns that proxy, with `proxy` set to what to ask it for.
  Task<std::optional<Upstream>> reach(Destination destination, bool plain_http);
  void leave_server();
  /// Takes a connection that needs no judging as its `server`.
  void adopt_server(Fd socket);
  /// Begins TLS on `server`. Throws Unreached unless the user trusts it to be that host.
  Task<> secure_server(Destination destination);
  /// Whether a kept TLS connection is still open.
  [[nodiscard]] bool has_secure_server();
  void stop_sending(End* to);
  /// Passes bytes both ways to their ends. With a destination, a TLS greeting's server name is judged first.
  /// TLS is ended here, and its requests are served, if the run has a secret for that host.
  Task<> tunnel(std::optional<Destination> destination);

  End client;
  End server;

 private:
  Task<> sleep();
  /// Throws `Unreached`.
  Task<> turn_down(Violation violation);
  void count(const End* to, std::size_t bytes);
  void watch_deadline();
  void withdraw_question();
  Task<ClientHello> await_greeting();
  Task<bool> may_end_tls(Destination destination);
  Task<> shake_hands(End* end);
  Task<> pass_up(std::optional<Destination> destination);
  Task<std::vector<IpAddress>> look_up(Host host);
  Task<> connect(Destination destination, std::vector<IpAddress> addresses);
  Task<int> try_connect(IpAddress address, std::uint16_t port, Clock::duration patience);
  std::vector<IpAddress> allowed_addresses(const Destination& destination,
                                           const std::vector<IpAddress>& addresses);
  [[noreturn]] void fail(int error, const std::string& message) const;

  LinkOrigin origin_;
  boost::asio::steady_timer wake_;
  Timer deadline_;
  Clock::duration limit_{};
  Clock::time_point since_;
  bool renewed_ = false;
  bool aborted_ = false;
  bool winding_down_ = false;
  bool forked_ = false;
  bool fork_failed_ = false;
  std::vector<Destination> permitted_;
  std::uint64_t question_ = 0;
  Callback on_hang_up_;
  std::optional<IpAddress> reached_;
  std::shared_ptr<Traffic> traffic_;
  std::size_t passed_ = 0;
};

/// Serves requests in absolute form and CONNECT, or else those for `secured`, until the connection ends.
Task<> serve_http(std::shared_ptr<ProxyConnection> connection, std::optional<Destination> secured = {});
/// Asks the user's proxy, to which `server` is connected, for a tunnel. Returns its status.
Task<unsigned> request_tunnel(ProxyConnection* connection, Destination destination,
                              std::string authorization);

}  // namespace sbx
