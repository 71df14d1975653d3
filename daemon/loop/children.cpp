#include "daemon/loop/children.hpp"

#include <sys/wait.h>

#include <csignal>
#include <system_error>

#include "platform/tree/process_tree.hpp"

namespace sbx {

Children::Children(EventLoop& loop, bool is_for_all) : is_for_all_(is_for_all), next_sweep_(loop) {
  if (is_for_all) adopt_orphans();
  loop.on_signal(SIGCHLD, [this] { reap(); });
}

void Children::watch(pid_t child, std::function<void(int)> ended) { watched_[child] = std::move(ended); }

void Children::reap() {
  int status = 0;
  const auto next = [&] {
    if (is_for_all_) return ::waitpid(-1, &status, WNOHANG);
    return watched_.empty() ? 0 : ::waitpid(watched_.begin()->first, &status, WNOHANG);
  };
  for (pid_t child = next(); child > 0; child = next()) {
    if (const auto watched = watched_.extract(child)) watched.mapped()(status);
  }
}

void Children::end_strays(Callback then) {
  after_sweep_.push_back(std::move(then));
  sweep();
}

bool Children::kill_strays() const {
  try {
    const std::vector<pid_t> strays = descendants([this](pid_t child) { return watched_.contains(child); });
    for (const pid_t stray : strays) ::kill(stray, SIGKILL);
    return !strays.empty();
  } catch (const std::system_error&) {
    // Without a descriptor to look with, they have to wait.
    return true;
  }
}

void Children::sweep() {
  if (is_for_all_ && kill_strays())
    return next_sweep_.start(std::chrono::milliseconds(10), [this] { sweep(); });
  for (const Callback& action : std::exchange(after_sweep_, {})) action();
}

}  // namespace sbx
