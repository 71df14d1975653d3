#include "daemon/rpc/connection.hpp"

#include <algorithm>

#include "daemon/handlers/broker.hpp"
#include "daemon/handlers/handlers.hpp"
#include "daemon/loop/log.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/line_buffer.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx {
namespace {

constexpr std::size_t congested_at = std::size_t{256} << 10U;
constexpr std::size_t dropped_at = std::size_t{16} << 20U;

const Method& find_method(const std::string& name) {
  const auto* const method = std::ranges::find(methods, name, &Method::name);
  if (method != methods.end()) return *method;
  std::vector<std::string> names;
  names.reserve(methods.size());
  for (const Method& known : methods) names.emplace_back(known.name);
  throw RpcError(Fault::unknown_method,
                 "no method \"" + name.substr(0, 80) + "\"; the nearest is " + nearest(name, names));
}

}  // namespace

Connection::Connection(Broker& broker, Fd socket, Socket kind)
    : broker_(broker),
      kind_(kind),
      channel_(
          broker.loop, std::move(socket), max_request_bytes,
          {[this](std::string_view line) { receive(line); }, [this](const auto& fault) { close(fault); }}) {}

void Connection::send(std::string line, Fd attached) { channel_.send(std::move(line), std::move(attached)); }
bool Connection::is_congested() const { return channel_.backlog() > congested_at; }

void Connection::push(std::string line) {
  if (channel_.backlog() <= dropped_at) return send(std::move(line));
  if (std::exchange(dropped_, true)) return;
  broker_.loop.post(
      [self = shared_from_this()] { self->close(RpcError(Fault::limit_exceeded, "too far behind")); });
}

std::shared_ptr<Callback> Connection::on_close(Callback action) {
  std::erase_if(on_close_, [](const auto& token) { return token.expired(); });
  auto token = std::make_shared<Callback>(std::move(action));
  on_close_.push_back(token);
  return token;
}

std::shared_ptr<void> Connection::count_slow_request() {
  constexpr int most = 8;
  channel_.set_paused(++slow_requests_ >= most);
  return {nullptr, [weak = weak_from_this()](void*) {
            if (const auto self = weak.lock()) self->channel_.set_paused(--self->slow_requests_ >= most);
          }};
}

void Connection::receive(std::string_view line) {
  const Message message = parse_message(line);
  if (message.method.empty())
    throw RpcError(Fault::invalid_request, "the daemon sends no requests, so it takes no responses");
  dispatch(message);
}

void Connection::dispatch(const Message& message) {
  const Responder responder(weak_from_this(), message.id);
  responder.guard([&] {
    const Method& method = find_method(message.method);
    if (kind_ < method.least) {
      throw RpcError(Fault::forbidden,
                     message.method + " is the user's to call, on admin.sock or with sbxctl");
    }
    if (!greeted_ && method.name != "hello") {
      throw RpcError(Fault::hello_required, R"(first call hello with {"protocol": 1})");
    }
    message.fields().only(method.fields.empty() ? std::vector<std::string>() : split(method.fields, ' '));
    handler_for(method.name)(broker_, message.fields(), responder);
  });
}

void Connection::close(const std::optional<RpcError>& fault) {
  const auto self = shared_from_this();
  if (fault) {
    log_info(std::string("dropped a client: ") + fault->what());
    send(error_line(nullptr, *fault));
  }
  broker_.server.forget(self);
  for (const auto& token : std::exchange(on_close_, {})) {
    if (const auto action = token.lock()) (*action)();
  }
}

}  // namespace sbx
