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

/// Never returns, because the gate's threads use the warden to the end.
[[noreturn]] void supervise(Warden&& warden) noexcept {
  warden.supervise();
  std::_Exit(EXIT_SUCCESS);
}

void start(DaemonLink& link) {
  adopt_orphans();
  for (const int signal : {SIGPIPE, SIGXFSZ}) set_signal_action(signal, SIG_IGN);
  std::optional<Preparation> prepared;
  for (bool fresh = true; link.fill(); fresh = false) {
    while (const auto order = link.next()) {
      if (const auto* confine = std::get_if<order::Confine>(&*order)) {
        drop_privileges();
        prepared.emplace(confine->confinement);
        continue;
      }
      const auto* launch = std::get_if<order::Launch>(&*order);
      if (launch != nullptr && !launch->confined && !prepared) supervise(Warden(link, *launch));
      if (launch == nullptr) return prepared.value().first.discard();
      // The daemon may have started this warden a while before it had a command for it.
      if (!prepared.value().first.is_waiting() || (!fresh && !prepared->wall.is_current())) {
        prepared->first.discard();
        prepared.emplace(Confinement(prepared->confinement));
      }
      supervise(Warden(link, std::move(*prepared), *launch));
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
