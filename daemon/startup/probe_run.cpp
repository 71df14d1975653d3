#include "daemon/startup/probe_run.hpp"

#include <sys/socket.h>
#include <csignal>
#include <stdexcept>
#include "platform/posix/files.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/posix/unix_socket.hpp"
#include "policy/wildcard.hpp"
#include "protocol/rpc/line_buffer.hpp"

namespace sbx {
namespace {

void take(const Report& report, const Supervisor& supervisor, ProbeRun& run) {
  if (const auto* failure = std::get_if<report::NotStarted>(&report))
    throw std::runtime_error(failure->message);
  if (const auto* exited = std::get_if<report::Exited>(&report)) run.wait_status = exited->wait_status;
  const auto* refused = std::get_if<report::Refused>(&report);
  if (refused == nullptr) return;
  run.saw_refusal = true;
  if (refused->ticket != 0)
    send_all(supervisor.channel.get(), order_line(order::Release{refused->ticket, false}));
}

ProbeRun follow(const Supervisor& supervisor) {
  constexpr int patience_ms = 30'000;
  ProbeRun run;
  LineBuffer lines(max_reply_bytes);
  for (std::array<char, 4096> chunk;;) {
    errno = 0;
    if (!await_readable({supervisor.channel.get()}, patience_ms)[0] && errno != EINTR)
      throw std::runtime_error("it did not answer within 30 s");
    const ssize_t size =
        uninterrupted([&] { return ::read(supervisor.channel.get(), chunk.data(), chunk.size()); });
    if (size <= 0) return run;
    lines.append({chunk.data(), static_cast<std::size_t>(size)});
    while (const auto line = lines.next()) take(parse_report(*line), supervisor, run);
  }
}

}  // namespace

ProbeRun run_probe(Backend& backend, const Confinement& confinement, const order::Launch& launch) {
  const std::unique_ptr<SessionSandbox> sandbox = backend.open_sandbox();
  const Supervisor supervisor = sandbox->start({-1, -1, -1});
  ProbeRun run;
  try {
    send_all(supervisor.channel.get(), order_line(order::Confine{confinement}) + order_line(launch));
    run = follow(supervisor);
  } catch (const std::exception&) {
    ::kill(supervisor.process, SIGKILL);
    wait_for(supervisor.process);
    throw;
  }
  wait_for(supervisor.process);
  run.reached_proxy = receive_packet(supervisor.connections.get(), MSG_DONTWAIT).has_value();
  return run;
}

FileRule probe_rule(const std::string& path, Effect effect, Access access) {
  return {escape_wildcards(path), effect, access, Rank::ordinary, Layer::option, "a trial"};
}

}  // namespace sbx
