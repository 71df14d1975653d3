#include "daemon/rpc/connection.hpp"

#include <algorithm>

#include "daemon/loop/log.hpp"
#include "daemon/rpc/responder.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx {
namespace {

constexpr std::size_t congested_at = std::size_t{256} << 10U;
constexpr std::size_t dropped_at = std::size_t{16} << 20U;

}  // namespace

Connection::Connection(EventLoop& loop, Fd socket, std::size_t line_limit, Service service)
    : loop_(loop),
      service_(std::move(service)),
      channel_(
          loop, std::move(socket), line_limit,
          {[this](std::string_view line) { receive(line); }, [this](const auto& fault) { close(fault); }}) {}

void Connection::send(std::string line, Fd attached) { channel_.send(std::move(line), std::move(attached)); }
bool Connection::is_congested() const { return channel_.backlog() > congested_at; }

void Connection::push(std::string line) {
  if (channel_.backlog() <= dropped_at) return send(std::move(line));
  if (std::exchange(dropped_, true)) return;
  loop_.post([self = shared_from_this()] { self->close(RpcError(Fault::limit_exceeded, "too far behind")); });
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
  service_(message, Responder(weak_from_this(), message.id));
}

void Connection::close(const std::optional<RpcError>& fault) {
  const auto self = shared_from_this();
  if (fault) {
    log_info(std::string("dropped a client: ") + fault->what());
    send(error_line(nullptr, *fault));
  }
  for (const auto& token : std::exchange(on_close_, {})) {
    if (const auto action = token.lock()) (*action)();
  }
}

}  // namespace sbx
