#include <poll.h>
#include <sys/socket.h>

#include <csignal>
#include <stdexcept>

#include "platform/backend.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/posix/unix_socket.hpp"
#include "platform/supervision.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx {
namespace {

/// Everything that the supervisor says until it ends.
std::string supervise(const Supervisor& supervisor, const std::string& orders) {
  constexpr timeval patience{10, 0};
  ::setsockopt(supervisor.channel.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  std::string reports;
  try {
    send_all(supervisor.channel.get(), orders);
    reports = read_all(supervisor.channel.get());
  } catch (const SystemError&) {
    ::kill(supervisor.process, SIGKILL);
  }
  wait_for(supervisor.process);
  return reports;
}

}  // namespace

void prove_confinement(Backend& backend, const std::string& scratch) {
  const std::string directory = real_path(scratch);
  const auto allow = [](const std::string& path, Access access) {
    return FileRule{escape_wildcards(path), Effect::allow, access, Rank::ordinary, Layer::profile, "probe"};
  };
  // Locked, so that the refusal is reported at once and not held for a question.
  const FileRule forbid{escape_wildcards(directory + "/forbidden"), Effect::deny, Access::write,
                        Rank::locked};
  const order::Confine confine{
      {FileRules({allow("/", Access::read), allow(directory + "/allowed", Access::write), forbid})}};
  const order::Launch launch{{"/bin/sh", "-c", "echo > forbidden; echo > allowed"}, {}, directory};
  const Supervisor supervisor = backend.enclose()->start({-1, -1, -1});

  bool refusal_seen = false;
  for (const std::string& line :
       split(supervise(supervisor, order_line(confine) + order_line(launch)), '\n')) {
    if (line.empty()) continue;
    const Report report = parse_report(line);
    if (const auto* failure = std::get_if<report::NotStarted>(&report))
      throw std::runtime_error(failure->message);
    refusal_seen = refusal_seen || std::holds_alternative<report::Refused>(report);
  }
  if (host_disk().exists(directory + "/forbidden")) throw std::runtime_error("a forbidden write succeeded");
  if (!host_disk().exists(directory + "/allowed")) throw std::runtime_error("an allowed write failed");
  if (backend.abilities().sees_every_refusal && !refusal_seen)
    throw std::runtime_error("a refusal went unreported");
}

}  // namespace sbx
