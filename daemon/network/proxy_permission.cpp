// The steps of a connection from the name that its client asks for to a server that it may talk to.
#include <algorithm>

#include "daemon/network/proxy_connection.hpp"
#include "daemon/network/run_network.hpp"
#include "platform/posix/internet.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

std::string refusal_text(const Violation& violation) {
  std::string text = (violation.kind == Kind::credential ? "The sandbox refused to use the login for "
                                                         : "The sandbox refused the connection to ") +
                     violation.target + ": " + violation.rule + "; " +
                     std::string(explain(violation.approval)) + ".";
  if (!violation.suggestion.empty()) text += " To allow it, ask the user to run: " + violation.suggestion;
  return printable(text);
}

}  // namespace

Task<> ProxyConnection::turn_down(Violation violation) {
  const Clock::duration pause = network()->pause_for_refusal(violation.target);
  if (pause > Clock::duration::zero()) {
    bool is_over = false;
    Timer timer(origin_.loop);
    timer.start(pause, [&] {
      is_over = true;
      wake_.cancel();
    });
    while (!is_over) co_await sleep();
  }
  throw Unreached(EACCES, refusal_text(violation), true, pause > Clock::duration::zero());
}

Task<Destination> ProxyConnection::permit(Destination destination, std::string remark) {
  destination.host = network()->names().meaning_of(destination.host);
  // The rules may change again between a yes and this task's next turn.
  while (!network()->rules().decide(destination).allowed) {
    const auto verdict = std::make_shared<std::optional<std::optional<Violation>>>();
    if (!winding_down_) deadline_.stop();
    watch_client([this] { withdraw_question(); });
    question_ =
        network()->permit(destination, origin_.caller, remark,
                          [verdict, self = shared_from_this()](const std::optional<Violation>& refusal) {
                            *verdict = refusal;
                            self->wake_.cancel();
                          });
    while (!*verdict) co_await sleep();
    question_ = 0;
    stop_watching_client();
    set_deadline(time_without_traffic, true);
    if (**verdict) co_await turn_down(***verdict);
  }
  permitted_.push_back(destination);
  co_return destination;
}

Task<> ProxyConnection::permit_login(LoginUse use, std::string source) {
  const auto verdict = std::make_shared<std::optional<std::optional<Violation>>>();
  const auto self = shared_from_this();
  if (!winding_down_) deadline_.stop();
  watch_client([this] { abort(); });
  network()->logins().permit(
      {std::move(use), std::move(source), origin_.caller.program, [self] { return !self->aborted_; }},
      [verdict, self](const std::optional<Violation>& refusal) {
        *verdict = refusal;
        self->wake_.cancel();
      });
  while (!*verdict) co_await sleep();
  stop_watching_client();
  set_deadline(time_without_traffic, true);
  if (**verdict) co_await turn_down(***verdict);
}

void ProxyConnection::fail(int error, const std::string& message) const {
  network()->note_failure(message);
  throw Unreached(error, message);
}

Task<std::vector<IpAddress>> ProxyConnection::look_up(Host host) {
  if (host.address) co_return std::vector(1, *host.address);
  if (const auto& pinned = network()->rules().pinned; pinned.contains(host.name))
    co_return std::vector(1, pinned.at(host.name));
  if (host.is_local()) co_return loopback_addresses();
  const auto found = std::make_shared<std::vector<IpAddress>>();
  const auto done = std::make_shared<bool>();
  origin_.loop.offload([found, name = host.name] { *found = resolve_name(name); },
                       [done, self = shared_from_this()](const std::exception_ptr&) {
                         *done = true;
                         self->wake_.cancel();
                       },
                       EventLoop::Pool::name_lookups);
  while (!*done) co_await sleep();
  if (found->empty()) fail(EHOSTUNREACH, "no address was found for " + host.name);
  co_return *found;
}

std::vector<IpAddress> ProxyConnection::allowed_addresses(const Destination& destination,
                                                          const std::vector<IpAddress>& addresses) {
  const auto run = network();
  std::vector<IpAddress> allowed = addresses;
  std::erase_if(allowed, [&](const IpAddress& address) {
    return !run->rules().decide_address(destination, address).allowed;
  });
  if (!allowed.empty()) return allowed;
  const Violation violation =
      host_violation(destination, run->rules().decide_address(destination, addresses.front()));
  throw Unreached(EACCES, refusal_text(run->refuse(violation, origin_.caller)), true);
}

Task<> ProxyConnection::connect(Destination destination, std::vector<IpAddress> addresses) {
  int error = 0;
  for (const IpAddress& address : addresses) {
    static_cast<void>(network());
    // Not long while there are others to try, since many networks drop one family without a word.
    error = co_await try_connect(address, destination.port,
                                 std::chrono::seconds(&address == &addresses.back() ? 30 : 3));
    if (error != 0) continue;
    reached_ = address;
    co_return;
  }
  fail(error, SystemError(error, "cannot connect to " + destination.text()).what());
}

Task<std::optional<Upstream>> ProxyConnection::reach(Destination destination, bool plain_http) {
  set_deadline(std::chrono::minutes(2));
  std::optional<Upstream> upstream;
  try {
    upstream = upstream_for(network()->proxy_settings(), destination, plain_http);
  } catch (const std::runtime_error& error) {
    fail(ENETUNREACH, error.what());
  }
  // The user's proxy looks names up itself, unless the policy has pinned one.
  std::vector<IpAddress> addresses;
  if (!upstream || network()->rules().pinned.contains(destination.host.name)) {
    addresses = co_await look_up(destination.host);
    addresses = allowed_addresses(destination, addresses);
  }
  if (upstream && !addresses.empty() && addresses.front().is_loopback() && !upstream->proxy.host.is_local())
    upstream.reset();
  if (upstream) {
    std::vector<IpAddress> proxies = co_await look_up(upstream->proxy.host);
    co_await connect(upstream->proxy, std::move(proxies));
    reached_.reset();
    upstream->proxy =
        addresses.empty() ? destination : Destination{Host::of(addresses.front()), destination.port};
  } else {
    co_await connect(destination, addresses);
  }
  if (upstream && !plain_http) {
    const unsigned status = co_await request_tunnel(this, upstream->proxy, upstream->authorization);
    if (status / 100 != 2)
      fail(ECONNREFUSED, "your upstream proxy gave no tunnel to " + destination.text() +
                             (status == 0 ? "" : ", but the status " + std::to_string(status)));
  }
  if (!is_allowed_under(network()->rules())) throw SystemError(ECONNABORTED, "the policy has changed");
  traffic_ = network()->traffic_to(destination);
  ++traffic_->connections;
  set_deadline(time_without_traffic, true);
  co_return plain_http ? upstream : std::nullopt;
}

}  // namespace sbx
