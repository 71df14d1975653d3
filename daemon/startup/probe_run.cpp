#include "daemon/startup/probe_run.hpp"

#include <sys/socket.h>
#include <csignal>
#include <stdexcept>
#include "daemon/process/attempt.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "policy/wildcard.hpp"

namespace sbx {
ProbeRun run_probe(Backend& backend, const Confinement& confinement, const order::Launch& launch) {
  // A loop of its own, so that the daemon serves nobody with a back end that is not proven.
  EventLoop loop;
  Children children(loop, false);
  const std::unique_ptr<SessionSandbox> sandbox = backend.open_sandbox();
  Attempt attempt(loop, children, *sandbox, {});
  ProbeRun run;
  std::string failure;
  const auto refused = [&](const report::Refused& refusal) {
    run.saw_refusal = true;
    attempt.send(order::Release{refusal.ticket, false});
  };
  const auto ended = [&](const Ending& ending) {
    if (const auto* exited = std::get_if<report::Exited>(&ending)) run.wait_status = exited->wait_status;
    if (const auto* not_started = std::get_if<report::NotStarted>(&ending)) failure = not_started->message;
  };
  attempt.observe({.refused = refused,
                   .connected = [&](const Handover&, Fd) { run.reached_proxy = true; },
                   .ended = ended,
                   .gone = [&] { loop.stop(); }});
  attempt.confine(order_line(order::Confine{confinement}));
  attempt.send(launch);
  Timer patience(loop);
  patience.start(std::chrono::seconds(30), [&] {
    failure = "it did not answer within 30 s";
    loop.stop();
  });
  loop.run();
  if (!failure.empty()) throw std::runtime_error(failure);
  return run;
}

void prove_confinement(Backend& backend, const std::string& scratch) {
  const std::string directory = real_path(scratch);
  make_private_directory(directory + "/open");
  const FileRules rules({probe_rule("/", Effect::allow, Access::read),
                         probe_rule(directory + "/open", Effect::allow, Access::write)});
  const ProbeRun run = run_probe(
      backend, {rules}, {{"/bin/sh", "-c", "echo > forbidden; echo > open/allowed; true"}, {}, directory});
  if (host_disk().exists(directory + "/forbidden")) throw std::runtime_error("a forbidden write succeeded");
  if (!host_disk().exists(directory + "/open/allowed")) throw std::runtime_error("an allowed write failed");
  if (backend.abilities().sees_every_refusal && !run.saw_refusal)
    throw std::runtime_error("a refusal went unreported");
}

FileRule probe_rule(const std::string& path, Effect effect, Access access) {
  return {escape_wildcards(path), effect, access, Rank::ordinary, Layer::option, "a trial"};
}

}  // namespace sbx
