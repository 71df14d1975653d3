#include "daemon/network/run_network.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <algorithm>
#include <boost/json/value.hpp>
#include "daemon/logins/trust_files.hpp"
#include "daemon/network/name_table.hpp"
#include "daemon/network/ssh_messages.hpp"
#include "daemon/sessions/proxy_variables.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/native.hpp"
#include "platform/posix/unix_socket.hpp"
#include "policy/lists.hpp"
#include "policy/load/amendment.hpp"
#include "policy/load/host_groups.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx {

RunNetwork::RunNetwork(EventLoop& loop, Children& children, const Session& session,
                       std::shared_ptr<NameTable> names, RunApprovals& approvals, RunRecord& record)
    : loop_(loop),
      session_(session),
      names_(std::move(names)),
      approvals_(approvals),
      record_(record),
      secrets_(loop, children, session, record),
      logins_(std::make_shared<RunLogins>(loop, children, session, approvals, record)),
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
  } else if (handover.service == Service::datagram_names) {
    answer_datagrams(name_servers_.emplace_back(loop_, std::move(socket)));
  } else if (has_room()) {
    const auto serve = handover.service == Service::proxy ? serve_proxy : serve_names;
    links_.push_back(serve({loop_, weak_from_this(), {handover.program, handover.pid}}, std::move(socket)));
  }
}

void RunNetwork::answer_datagrams(Watch& socket) {
  socket.when_readable([this, &socket] {
    std::array<char, 4096> query{};
    sockaddr_storage peer{};
    socklen_t size = sizeof peer;
    auto* const address = reinterpret_cast<sockaddr*>(&peer);
    const ssize_t received = ::recvfrom(socket.fd(), query.data(), query.size(), 0, address, &size);
    const auto answer =
        answer_query({query.data(), static_cast<std::size_t>(std::max<ssize_t>(received, 0))}, *names_);
    if (answer) ::sendto(socket.fd(), answer->data(), answer->size(), 0, address, size);
    answer_datagrams(socket);
  });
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

void RunNetwork::offer_agent(Environment& environment) {
  const std::string& folder = session_.source().temporary_directory();
  users_agent_ = variable(environment, "SSH_AUTH_SOCK");
  agents_name_ = agent_socket_prefix + record_.id();
  const NetworkRules& rules = session_.policy().network;
  if (!users_agent_.starts_with('/') || !rules.decide_socket(child_path(folder, agents_name_)).allowed)
    return;
  const NetworkDecision own = rules.decide_socket(real_path(users_agent_));
  // A rule may give the user's agent, or deny it.
  if (own.allowed || rules.sockets.decide(real_path(users_agent_), Access::read).rule != nullptr) return;
  with_short_path(try_enter_without_links(folder).get(), agents_name_, [this](const std::string& path) {
    agent_.emplace(loop_, listen_at(path));
    return 0;
  });
  environment["SSH_AUTH_SOCK"] = child_path(folder, agents_name_);
  if (agent_) await_agents_client();
}

void RunNetwork::await_agents_client() {
  agent_->when_readable([this] {
    if (Fd client = try_accept(agent_->fd()); client && has_room())
      links_.push_back(serve_agent({loop_, weak_from_this(), {"ssh"}}, std::move(client), users_agent_));
    await_agents_client();
  });
}

bool RunNetwork::is_needless(const Violation& violation) const {
  return agent_ && violation.kind == Kind::file && contains(catalogue().agent_clients, violation.program) &&
         violation.operation == "read" && is_within(violation.target, session_.source().home() + "/.ssh");
}

std::optional<Destination> RunNetwork::ssh_host(const std::string& host_key) {
  constexpr std::size_t largest = std::size_t{8} << 20U;
  std::string known;
  for (const std::string& file :
       {session_.source().home() + "/.ssh/known_hosts", std::string("/etc/ssh/ssh_known_hosts")}) {
    if (!session_.policy().files.decide(real_path(file), Access::write).allowed)
      known += try_read_file(file, largest).value_or("") + "\n";
  }
  // Names are often hashed there, so those that the run has connected to are tried.
  std::vector<Destination> hosts;
  for (const auto& [name, traffic] : traffic_) {
    if (const auto destination = Destination::parse(name)) hosts.push_back(*destination);
  }
  append(hosts, hosts_with_key(known, host_key));
  for (const Destination& host : hosts) {
    if (!host_key.empty() && rules_.decide(host).allowed && is_known_host(known, host, host_key)) return host;
  }
  refuse({Kind::credential, "write", "an SSH server",
          "~/.ssh/known_hosts has its key for no allowed host; connect to it once outside, with OpenSSH 8.9 "
          "or later"},
         {"ssh"});
  return std::nullopt;
}

void RunNetwork::ask_git(const Fields& request, const std::function<void(const std::string&)>& then) {
  const bool is_secure = request.optional_text("protocol") == "https";
  const auto host = Destination::parse(request.optional_text("host").value_or(""), is_secure ? 443 : 80);
  if (!host || (!is_secure && !host->host.is_local()) || !rules_.decide(*host).allowed ||
      session_.policy().settings_files.empty() || !session_.policy().private_home.empty())
    return then("");
  std::string description;
  for (const char* key : {"protocol", "host", "username", "path"}) {
    const std::string value = request.optional_text(key).value_or("");
    // A line break could name another host.
    if (printable(value) != value) return then("");
    if (!value.empty()) description.append(key).append("=").append(value).append("\n");
  }
  secrets_.ask_git(*host, description, [this, host, then](const std::string& answer) {
    // Git would send the placeholder down the tunnel on which it was asked for a login.
    for (const auto& weak : links_) {
      if (const auto link = weak.lock(); link && !answer.empty() && link->is_gits_first_try(*host))
        link->abort();
    }
    then(answer);
  });
}

const std::vector<std::string>& RunNetwork::users_trust() {
  if (trust_.empty()) trust_ = sbx::users_trust(session_);
  return trust_;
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
  if (agent_)
    ::unlinkat(try_enter_without_links(session_.source().temporary_directory()).get(), agents_name_.c_str(),
               0);
  agent_.reset();
  name_servers_.clear();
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
  if (const HostGroup* group = group_of(violation.target)) violation.rule += "; it is " + group->title;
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

std::vector<std::string> RunNetwork::hosts() const {
  std::vector<std::string> names;
  names.reserve(traffic_.size());
  for (const auto& [name, traffic] : traffic_) names.push_back(name);
  return names;
}

Clock::duration RunNetwork::pause_for_refusal(const std::string& target) {
  constexpr std::size_t most_targets = 256;
  constexpr int at_once = 30;
  constexpr int steps = 20;
  constexpr std::chrono::milliseconds step{10};
  int& count = refusals_[refusals_.size() < most_targets || refusals_.contains(target) ? target : ""];
  count = std::min(count + 1, at_once + steps);
  return step * std::max(count - at_once, 0);
}

void RunNetwork::record_traffic() {
  logins_->record_reads();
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
