#pragma once

#include <list>
#include <memory>
#include <vector>

#include "client/mcp/call.hpp"
#include "client/mcp/request.hpp"

namespace sbx::mcp {

constexpr std::size_t max_line_bytes = std::size_t{4} << 20U;
constexpr std::size_t max_calls = 64;
constexpr std::size_t max_subscriptions = 64;

/// MCP on standard input and output, in one thread.
class Server {
 public:
  explicit Server(ServedSession& session) : session_(session) {}

  /// Until the input ends or `stop` is readable. Throws if the output cannot be written.
  void serve(int stop);

 private:
  struct Pending {
    Request request;
    std::unique_ptr<Call> call{};
    Clock::time_point next_report{};
    std::int64_t reports = 0;
  };
  struct Subscription {
    json::value id;
    bool wants_tools;
  };

  bool read_input();
  void take_piece(std::string_view piece);
  void take_line(std::string_view line);
  void dispatch(const Request& request);
  void cancel(const Request& notification);

  void initialize(const Request& request);
  void ping(const Request& request);
  void discover(const Request& request);
  void listen(const Request& request);
  void list_tools(const Request& request);
  void call_tool(const Request& request);

  void start(Pending& pending);
  bool advance(Pending& pending, bool readable);
  void reply(const Request& request, json::object result);
  void announce_change();
  [[nodiscard]] int milliseconds_to_wait() const;

  ServedSession& session_;
  LineBuffer lines_{max_line_bytes};
  bool skips_line_ = false;
  bool initialized_ = false;
  std::list<Pending> pending_;
  std::vector<Subscription> subscriptions_;
  std::string outgoing_;  ///< Written in one place, so that a host that has gone is never a call's error.
};

}  // namespace sbx::mcp
