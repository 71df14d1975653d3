#include "platform/supervisor/reaper.hpp"

#include <fcntl.h>

#include <csignal>

#include <cstdlib>
#include <system_error>
#include "platform/posix/process.hpp"
#include "platform/posix/signal_pipe.hpp"
#include "policy/lists.hpp"

namespace sbx {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds time_to_terminate{2000};
/// A fork can outrun one pass over the tree.
constexpr milliseconds between_kills{10};
/// Lets `tee` in a process substitution, and the like, end before they count as left running.
constexpr milliseconds time_for_stragglers{50};

/// A command that ends within this time of an interruption is taken to have ended because of it.
constexpr milliseconds time_to_clean_up{5000};

void signal_tree(std::initializer_list<int> signals) {
  for (const pid_t process : descendants()) {
    for (const int signal : signals) ::kill(process, signal);
  }
}

}  // namespace

void release_streams() {
  const Fd nothing = open_file("/dev/null", O_RDWR);
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) ::dup2(nothing.get(), fd);
}

void Reaper::supervise(const order::Launch& launch, Enforcer& enforcer) {
  enforcer_ = &enforcer;
  first_.launch(launch);
  release_streams();
  raise_descriptor_limit();
  serve();
}

/// It unwinds nothing, because a enforcer's threads go on to the end.
void Reaper::serve() noexcept {
  try {
    obey_orders();
    while (reap() || !enforcer_->finish()) {
      keep_deadlines();
      wait();
    }
    report_exit(0);
  } catch (const std::system_error&) {
    // Without descriptors it cannot find its tree. The daemon inherits that, and ends it.
    if (!first_status_) ::kill(-first_.id(), SIGKILL);
    std::_Exit(EXIT_FAILURE);
  }
  std::_Exit(EXIT_SUCCESS);
}

void Reaper::obey(const order::Confine& confine) {
  link_.send(report::Confined{enforcer_->follow(confine.confinement)});
}

void Reaper::obey(const order::Release& release) { enforcer_->release(release); }

void Reaper::obey(const order::NextStep& step) {
  enforcer_->next_step(step);
  link_.send(report::Stepped{});
}

void Reaper::obey(const order::Launch&) { obey(order::End{}); }

void Reaper::obey(const order::Signal& signal) {
  if (asks_to_stop(signal.number)) interrupted_at_ = Clock::now();
  if (!first_status_) ::kill(-first_.id(), signal.number);
  if (reported_) signal_tree({signal.number});
}

void Reaper::obey(const order::End&) {
  if (kill_at_) return;
  kill_at_ = Clock::now() + time_to_terminate;
  report_at_.reset();
  signal_tree({SIGTERM, SIGCONT});
  enforcer_->stop_holding();
}

void Reaper::obey_orders() {
  while (const auto order = link_.next()) std::visit([this](const auto& message) { obey(message); }, *order);
}

bool Reaper::reap() {
  return tree_.reap([this](pid_t child, int status) {
    if (child != first_.id() || first_status_) return;
    first_status_ = status;
    if (!kill_at_) report_at_ = Clock::now() + time_for_stragglers;
  });
}

void Reaper::report_exit(int left_running) {
  report_at_.reset();
  report::Exited exited{first_status_.value_or(0), left_running};
  enforcer_->settle(exited);
  if (std::exchange(reported_, true) || !first_status_) return;
  const auto failure = first_.failure();
  link_.send(failure ? Report(*failure) : Report(exited));
}

void Reaper::keep_deadlines() {
  const Clock::time_point now = Clock::now();
  // Whoever interrupts a command does not want its children to stay as a job.
  if (report_at_ && interrupted_at_ && now - *interrupted_at_ < time_to_clean_up) obey(order::End{});
  if (report_at_ && now >= *report_at_) {
    report_at_.reset();
    is_report_due_ = true;
  }
  if (is_report_due_ && !kill_at_ && enforcer_->finish()) {
    is_report_due_ = false;
    report_exit(static_cast<int>(descendants().size()));
  }
  if (kill_at_ && now >= *kill_at_) {
    signal_tree({SIGKILL});
    kill_at_ = now + between_kills;
  }
}

void Reaper::wait() {
  const auto deadline = kill_at_ ? kill_at_ : report_at_;
  const auto left =
      deadline ? std::max(std::chrono::ceil<milliseconds>(*deadline - Clock::now()), milliseconds(0)).count()
               : -1;
  std::vector<int> sources{daemon_present_ ? supervisor_fd::channel : -1, tree_.fd()};
  append(sources, enforcer_->sources());
  const std::vector<bool> readable = await_readable(sources, static_cast<int>(left));
  if (std::find(readable.begin() + 2, readable.end(), true) != readable.end()) enforcer_->attend();
  if (!readable[0]) return;
  daemon_present_ = link_.fill();
  // No command runs on with nobody to hear of its refusals.
  daemon_present_ ? obey_orders() : obey(order::End{});
}

}  // namespace sbx
