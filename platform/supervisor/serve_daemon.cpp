#include "platform/supervisor/serve_daemon.hpp"

#include <fcntl.h>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include "platform/posix/signal_pipe.hpp"
#include "platform/supervisor/reaper.hpp"

namespace sbx {
namespace {

void supervise_unconfined(DaemonLink& link, const order::Launch& launch) {
  FirstProcess first;
  Enforcer none;
  Reaper(link, first).supervise(launch, none);
}

/// The daemon may start a supervisor long before it has a command for it, so a failure counts only then.
std::unique_ptr<PreparedSandbox> try_ahead(Preparer* prepare, const Confinement& confinement) {
  try {
    return prepare(confinement);
  } catch (const std::exception&) {
    return nullptr;
  }
}

void serve(DaemonLink& link, Preparer* prepare) {
  adopt_orphans();
  for (const int signal : {SIGPIPE, SIGXFSZ}) set_signal_action(signal, SIG_IGN);
  std::optional<Confinement> confinement;
  std::unique_ptr<PreparedSandbox> prepared;
  for (bool fresh = true; link.fill(); fresh = false) {
    while (auto order = link.next()) {
      if (auto* confine = std::get_if<order::Confine>(&*order)) {
        confinement = std::move(confine->confinement);
        prepared.reset();
        prepared = try_ahead(prepare, *confinement);
        continue;
      }
      const auto* launch = std::get_if<order::Launch>(&*order);
      if (launch == nullptr) return;
      if (!launch->confined && !confinement) return supervise_unconfined(link, *launch);
      if (prepared && !prepared->is_current(fresh)) prepared.reset();
      if (!prepared) prepared = prepare(confinement.value());
      return prepared->supervise(link, *launch);
    }
  }
}

}  // namespace

int serve_daemon(Preparer* prepare) {
  if (::fcntl(supervisor_fd::channel, F_GETFD) < 0) {
    static_cast<void>(std::fputs(
        "This program is started by sbxd. To run a command, use: sbxctl run -- COMMAND\n", stderr));
    return 2;
  }
  DaemonLink link;
  try {
    serve(link, prepare);
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    link.send(report::NotStarted{0, error.what()});
    std::_Exit(EXIT_FAILURE);
  }
}

}  // namespace sbx
