#include "platform/linux/warden/warden.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <csignal>

#include "platform/linux/warden_descriptors.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/signal_pipe.hpp"
#include "platform/process_tree.hpp"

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

Fd watch_children() {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGCHLD);
  ::sigprocmask(SIG_BLOCK, &signals, nullptr);
  return Fd(check(::signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "signalfd"));
}

/// Holding the command's streams would keep their readers from seeing the end.
void release_streams() {
  const Fd nothing = open_file("/dev/null", O_RDWR);
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) ::dup2(nothing.get(), fd);
}

void signal_tree(std::initializer_list<int> signals) {
  for (const pid_t process : descendants()) {
    for (const int signal : signals) ::kill(process, signal);
  }
}

}  // namespace

Warden::Warden(DaemonLink& link, Preparation prepared, const order::Launch& launch)
    : link_(link),
      child_signals_(watch_children()),
      state_(std::in_place, prepared.confinement, std::move(prepared.wall), launch,
             [this](Call& call, const Destination& destination, bool blocks) {
               return held_.dial(call, destination, blocks);
             }),
      held_(link),
      first_(std::move(prepared.first)),
      gate_(std::in_place, *state_, first_.take_listener(),
            [this](const Violation& violation, Call& call) { return held_.report(violation, call); }) {
  start(launch);
}

Warden::Warden(DaemonLink& link, const order::Launch& launch)
    : link_(link), child_signals_(watch_children()), held_(link), first_(FirstProcess::unconfined()) {
  start(launch);
}

void Warden::start(const order::Launch& launch) {
  first_.launch(launch);
  release_streams();
  raise_descriptor_limit();
}

void Warden::supervise() {
  obey_orders();
  while (reap()) {
    keep_deadlines();
    wait();
  }
  report_exit(0);
}

void Warden::obey(const order::Confine& confine) {
  link_.send(report::Confined{state_ && state_->confine(confine.confinement)});
}

void Warden::obey(const order::Release& release) {
  if (state_ && !state_->door.settle(release)) held_.release(release);
}

void Warden::obey(const order::Launch&) { obey(order::End{}); }

void Warden::obey(const order::Signal& signal) {
  if (asks_to_stop(signal.number)) interrupted_at_ = Clock::now();
  if (!first_status_) ::kill(-first_.id(), signal.number);
  if (reported_) signal_tree({signal.number});
}

void Warden::obey(const order::End&) {
  if (kill_at_) return;
  kill_at_ = Clock::now() + time_to_terminate;
  report_at_.reset();
  signal_tree({SIGTERM, SIGCONT});
  // A held thread handles no signal.
  held_.stop_holding();
}

void Warden::obey_orders() {
  while (const auto order = link_.next()) std::visit([this](const auto& message) { obey(message); }, *order);
}

bool Warden::reap() {
  for (;;) {
    int status = 0;
    const pid_t child = ::waitpid(-1, &status, WNOHANG | __WALL);
    if (child <= 0) return child == 0;
    if (child != first_.id() || first_status_ || WIFSTOPPED(status)) continue;
    first_status_ = status;
    if (!kill_at_) report_at_ = Clock::now() + time_for_stragglers;
  }
}

void Warden::report_exit(int left_running) {
  report_at_.reset();
  const Undoable undo = state_ ? state_->keeper.seal(left_running != 0) : Undoable::off;
  if (std::exchange(reported_, true) || !first_status_) return;
  const auto failure = first_.failure();
  link_.send(failure ? Report(*failure) : Report(report::Exited{*first_status_, left_running, undo}));
}

void Warden::keep_deadlines() {
  const Clock::time_point now = Clock::now();
  // Whoever interrupts a command does not want its children to stay as a job.
  if (report_at_ && interrupted_at_ && now - *interrupted_at_ < time_to_clean_up) obey(order::End{});
  if (report_at_ && now >= *report_at_) report_exit(static_cast<int>(descendants().size()));
  if (kill_at_ && now >= *kill_at_) {
    signal_tree({SIGKILL});
    kill_at_ = now + between_kills;
  }
}

void Warden::wait() {
  const auto deadline = kill_at_ ? kill_at_ : report_at_;
  const auto left =
      deadline ? std::max(std::chrono::ceil<milliseconds>(*deadline - Clock::now()).count(), 0L) : -1;
  std::array<pollfd, 2> sources{
      {{child_signals_.get(), POLLIN, 0}, {daemon_present_ ? warden_fd::channel : -1, POLLIN, 0}}};
  ::poll(sources.data(), sources.size(), static_cast<int>(left));
  signalfd_siginfo signal{};
  if (sources[0].revents != 0) check(::read(child_signals_.get(), &signal, sizeof signal), "signalfd");
  if (sources[1].revents == 0) return;
  daemon_present_ = link_.fill();
  // No command runs on with nobody to hear of its refusals.
  daemon_present_ ? obey_orders() : obey(order::End{});
}

}  // namespace sbx
