#include <fcntl.h>

#include <sys/resource.h>
#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdlib>
#include <span>

#include "daemon/handlers/broker.hpp"
#include "daemon/handlers/handlers.hpp"
#include "daemon/loop/log.hpp"
#include "daemon/startup/backend_self_test.hpp"
#include "daemon/startup/probe_cases.hpp"
#include "platform/posix/activation.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/native.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/signal_pipe.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/tree/process_tree.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx {
namespace {

constexpr int already_running = 1;
constexpr int failed = 2;
struct Options {
  bool detach = false;
  bool delegated = false;
  unsigned idle_seconds = 3600;
};

/// Only the child returns. The parent exits once the child has written to the returned pipe, or has died.
Fd detach() {
  Pipe ready = make_pipe();
  if (check(::fork(), "fork") == 0) {
    ::setsid();
    return std::move(ready.write);
  }
  ready.write.close();
  std::_Exit(read_all(ready.read.get(), 1).empty() ? failed : EXIT_SUCCESS);
}

void announce(Fd ready) {
  const Fd nothing = open_file("/dev/null", O_RDWR);
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) ::dup2(nothing.get(), fd);
  write_all(ready.get(), "r");
}

/// The daemon's memory holds secrets. Commands inherit its limits, so this one is lowered only at the end.
void die_without_core(int signal) {
  // Linux takes 1 for a no also where cores go to a program.
  constexpr rlimit none{1, 1};
  ::setrlimit(RLIMIT_CORE, &none);
  set_signal_action(signal, SIG_DFL);
  static_cast<void>(::raise(signal));
}

void prepare_process() {
  for (const int signal : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGQUIT, SIGSEGV, SIGSYS, SIGTRAP, SIGXCPU}) {
    // A sanitizer's handler stays.
    if (struct sigaction old{}; ::sigaction(signal, nullptr, &old) == 0 && old.sa_handler == SIG_DFL)
      set_signal_action(signal, die_without_core);
  }
  fill_standard_descriptors();
  check(::chdir("/"), "chdir");
  ::umask(077);
  for (const int signal : {SIGPIPE, SIGXFSZ, SIGHUP, SIGUSR1}) set_signal_action(signal, SIG_IGN);
  // A run takes six descriptors, and a connection two. Commands inherit this limit, so it is no higher than
  // that needs.
  raise_descriptor_limit(16384);
  keep_heap_small();
}

void handle_signals(Broker& broker) {
  for (const int signal : {SIGTERM, SIGINT})
    broker.loop.on_signal(signal, [&broker] { broker.shut_down([] {}); });
  broker.loop.on_signal(SIGUSR1, [&broker] {
    if (!broker.server.is_reachable()) broker.shut_down([] {});
  });
  broker.loop.on_signal(SIGHUP, [&broker] {
    const json::object all_sessions;
    handle::reload_policy(broker, Fields(all_sessions), Responder({}, nullptr));
  });
}

int yield(const DaemonPaths& paths, const ActivatedSockets& inherited) {
  inherited.turn_all_away({Fault::busy,
                           "a daemon from before the service still runs commands; wait for them, or end it "
                           "with: pkill -x sbxd"});
  write_all(STDERR_FILENO, "sbxd: a daemon already serves " + printable(paths.runtime_directory) + "\n");
  return already_running;
}

int serve(const Options& options, const Activation& activation, const ActivatedSockets& inherited) {
  DaemonPaths paths = find_daemon_paths(inherited.directory);
  Fd lock = take_daemon_lock(paths.runtime_directory, paths.is_activated);
  if (!lock) return yield(paths, inherited);
  // That it may write its group proves nothing: systemd takes the controllers from one that it has not
  // delegated.
  if (options.delegated) paths.delegation = claim_control_group();
  Fd ready = options.detach ? detach() : Fd();
  ::chmod(paths.places.state.c_str(), 0700);
  make_private_directory(paths.places.state);
  open_log(paths.places.state + "/sbxd.log", !options.detach);
  const Fd life =
      take_liveness_lock(child_path(paths.places.state, base_name(paths.temporary_prefix)) + "alive");
  succeed_other_daemons(paths.places.home);

  Broker broker(paths, std::move(lock), std::chrono::seconds(options.idle_seconds));
  handle_signals(broker);
  broker.server.listen(inherited);
  log_info("sbxd " SBX_VERSION " listens in " + paths.runtime_directory);
  // One that a client starts may have the variables of that client's own service.
  ready ? announce(std::move(ready)) : activation.report_ready();
  broker.loop.run();
  // The clients' sockets close with the process, so whoever asked for the shutdown can wait for that.
  std::_Exit(EXIT_SUCCESS);
}

int start(const Options& options) {
  prepare_process();
  Activation activation = Activation::take();
  const ActivatedSockets inherited(std::move(activation.listeners));
  try {
    return serve(options, activation, inherited);
  } catch (const std::exception& error) {
    inherited.turn_all_away({Fault::internal_error, std::string("cannot start the daemon: ") + error.what()});
    throw;
  }
}

int dispatch(std::span<char*> words) {
  const std::string_view first = words.size() > 1 ? words[1] : "";
  if (first == act_option && words.size() == 4)
    return perform_act(words[2], words[3]) ? EXIT_SUCCESS : EXIT_FAILURE;
  if (first == examine_option) {
    set_signal_action(SIGPIPE, SIG_IGN);
    write_all(STDOUT_FILENO, json_line(examine_backends(program_directory())));
    return EXIT_SUCCESS;
  }
  Options options;
  CLI::App app(
      "The sandbox broker. The first sbxctl that needs it starts it, or else the service does.\n"
      "On SIGHUP it applies the policy files to the open sessions.",
      "sbxd");
  app.set_version_flag("--version", "sbxd " SBX_VERSION);
  app.add_flag("--delegated", options.delegated,
               "Its control group is its own to manage, so policies may set limits")
      ->excludes(
          app.add_flag("--detach", options.detach, "Return once it listens, and go on in the background"));
  app.add_option("--idle-seconds", options.idle_seconds,
                 "Close a session without a name after so long unused (default 3600)")
      ->check(CLI::PositiveNumber);
  try {
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? EXIT_SUCCESS : failed;
  }
  return start(options);
}

}  // namespace
}  // namespace sbx

int main(int count, char** words) {
  try {
    return sbx::dispatch({words, static_cast<std::size_t>(count)});
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "sbxd: %s\n", sbx::printable(error.what()).c_str()));
    return sbx::failed;
  }
}
