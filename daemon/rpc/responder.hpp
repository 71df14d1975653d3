#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <string>

#include "daemon/loop/event_loop.hpp"
#include "platform/posix/fd.hpp"
#include "protocol/rpc/json.hpp"

namespace sbx {

class Connection;

/// The way to answer one request, now or later. If its client has gone, answering does nothing.
class Responder {
 public:
  Responder(std::weak_ptr<Connection> connection, const json::value& id);

  /// A descriptor travels with the reply's first byte.
  void reply(json::object result, Fd attached = {}) const;
  /// Answers with the named error that fits what was thrown.
  void fail(const std::exception_ptr& failure) const;
  /// Does a step of the work, and fails the request if that throws.
  void guard(const Callback& step) const;

  /// For work that goes on later: fails the request if that has failed, and else takes the next step. Until
  /// it is dropped, the request counts as slow; see `Connection::count_slow_request`.
  [[nodiscard]] Done then(Callback step = [] {}) const;
  /// Null if the client has gone.
  [[nodiscard]] std::shared_ptr<Connection> connection() const { return connection_.lock(); }

 private:
  void send(std::string line, Fd attached = {}) const;

  std::weak_ptr<Connection> connection_;
  std::shared_ptr<const json::value> id_;
};

}  // namespace sbx
