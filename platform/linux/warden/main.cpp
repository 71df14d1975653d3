#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "platform/linux/warden/warden.hpp"
#include "platform/linux/warden_descriptors.hpp"
#include "platform/posix/signal_pipe.hpp"
#include "platform/process_tree.hpp"

namespace sbx {
namespace {

/// Never returns once the command has started, because the gate's threads use the warden to the end.
void start(DaemonLink& link) {
  drop_privileges();
  adopt_orphans();
  for (const int signal : {SIGPIPE, SIGXFSZ}) set_signal_action(signal, SIG_IGN);
  Confinement confinement;
  while (link.fill()) {
    while (const auto order = link.next()) {
      if (std::holds_alternative<order::End>(*order)) return;
      if (const auto* confine = std::get_if<order::Confine>(&*order)) confinement = confine->confinement;
      const auto* launch = std::get_if<order::Launch>(&*order);
      if (launch == nullptr) continue;
      Warden warden(link, confinement, *launch);
      [&]() noexcept { warden.supervise(); }();
      std::_Exit(EXIT_SUCCESS);
    }
  }
}

}  // namespace
}  // namespace sbx

int main() {
  if (::fcntl(sbx::warden_fd::last, F_GETFD) < 0) {
    static_cast<void>(
        std::fputs("sbx-warden is started by sbxd. To run a command, use: sbxctl run -- COMMAND\n", stderr));
    return 2;
  }
  sbx::DaemonLink link;
  try {
    sbx::start(link);
  } catch (const std::exception& error) {
    link.send(sbx::report::NotStarted{0, error.what()});
    std::_Exit(EXIT_FAILURE);
  }
}
