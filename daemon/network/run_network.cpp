#include "daemon/network/run_network.hpp"

#include <algorithm>
#include <boost/json/value.hpp>
#include "daemon/network/name_table.hpp"
#include "daemon/sessions/proxy_variables.hpp"
#include "platform/posix/host_disk.hpp"
#include "policy/load/amendment.hpp"

namespace sbx {

RunNetwork::RunNetwork(EventLoop& loop, const Session& session, std::shared_ptr<NameTable> names,
                       RunApprovals& approvals, RunRecord& record)
    : loop_(loop),
      session_(session),
      names_(std::move(names)),
      approvals_(approvals),
      record_(record),
      // The session's and not the run's, or any run could send all its traffic where it liked.
      proxy_settings_(sbx::proxy_settings(session.source().environment())) {}

bool RunNetwork::has_room() {
  std::erase_if(links_, [](const auto& link) { return link.expired(); });
  if (links_.size() < max_links_per_run && ServedConnection::count() < max_links) return true;
  note_failure("too many connections are open; a run may have 2,048, and all runs together 4,096");
  return false;
}

void RunNetwork::accept(const Handover& handover, Fd socket) {
  if (handover.service == Service::tunnel) {
    const auto dialled = dialled_.extract(handover.ticket);
    if (const auto link = dialled ? dialled.mapped().lock() : nullptr) link->adopt(std::move(socket));
  } else if (has_room()) {
    const auto serve = handover.service == Service::proxy ? serve_proxy : serve_names;
    links_.push_back(serve({loop_, weak_from_this(), {handover.program, handover.pid}}, std::move(socket)));
  }
}

void RunNetwork::dial(const report::Dial& dial, std::function<void(int)> ready) {
  if (!has_room()) return ready(ENOBUFS);
  std::erase_if(dialled_, [](const auto& entry) { return entry.second.expired(); });
  const auto link =
      serve_tunnel({loop_, weak_from_this(), {dial.program, dial.pid}}, dial.destination, dial.blocks,
                   [attempt = std::weak_ptr(attempt_), ready = std::move(ready)](int error) {
                     if (!attempt.expired()) ready(error);
                   });
  links_.push_back(link);
  dialled_[dial.ticket] = link;
}

void RunNetwork::abandon(std::int64_t ticket) {
  const auto dialled = dialled_.extract(ticket);
  if (const auto link = dialled ? dialled.mapped().lock() : nullptr) link->abort();
}

void RunNetwork::follow_policy() {
  const std::vector<Grant> once = approvals_.once_grants();
  rules_ =
      once.empty() ? session_.policy().network : with_grants(session_.policy(), once, host_disk()).network;
  for (const auto& weak : links_) {
    if (const auto link = weak.lock(); link && !link->is_allowed_under(rules_)) link->abort();
  }
}

void RunNetwork::processes_gone() {
  attempt_.reset();
  dialled_.clear();
  for (const auto& weak : links_) {
    if (const auto link = weak.lock()) link->wind_down();
  }
}

bool RunNetwork::has_unread_request() const {
  return std::ranges::any_of(
      links_, [](const auto& weak) { return !weak.expired() && weak.lock()->has_unread_request(); });
}

void RunNetwork::when_judged(Callback then) {
  if (!has_unread_request()) return then();
  when_judged_ = std::move(then);
  // A connection that waits for its client to read takes no next request.
  judging_.start(std::chrono::milliseconds(50), [this] { std::exchange(when_judged_, {})(); });
}

void RunNetwork::note_reading() {
  // The link judges what it has read before the loop's next turn.
  if (when_judged_ && !has_unread_request())
    judging_.start({}, [this] { std::exchange(when_judged_, {})(); });
}

RunApprovals::Ticket RunNetwork::permit(const Destination& destination, const Caller& caller,
                                        const std::string& remark, const Permitted& then) {
  Violation violation = host_violation(destination, rules_.decide(destination));
  violation.rule.insert(0, remark);
  violation.program = caller.program;
  const auto ruled = [=, this](const Ruling& ruling) {
    const bool again = ruling.approval == Approval::granted || ruling.approval == Approval::stale;
    then(again ? std::nullopt : std::optional(refuse(violation, caller, ruling.approval)));
  };
  if (attempt_ && !record_.ignores(violation))
    return approvals_.ask(violation, Moment::in_place, false, ruled);
  ruled({attempt_ ? Approval::not_asked : Approval::withdrawn});
  return 0;
}

Violation RunNetwork::refuse(Violation violation, const Caller& caller, Approval approval) {
  violation.program = caller.program;
  violation.pid = caller.pid;
  violation.evidence = Evidence::proxy;
  return record_.refused(std::move(violation), approval);
}

std::shared_ptr<Traffic> RunNetwork::traffic_to(const Destination& destination) {
  constexpr std::size_t max_listed = 256;
  const std::string name = destination.text();
  auto& traffic = traffic_[traffic_.size() < max_listed || traffic_.contains(name) ? name : "others"];
  if (!traffic) traffic = std::make_shared<Traffic>();
  return traffic;
}

void RunNetwork::record_traffic() {
  for (const auto& [destination, traffic] : traffic_) {
    if (traffic->connections + traffic->sent + traffic->received != 0)
      record_.publish(Event::traffic, {{"target", destination},
                                       {"connections", traffic->connections},
                                       {"bytesSent", traffic->sent},
                                       {"bytesReceived", traffic->received}});
    *traffic = {};
  }
}

}  // namespace sbx
