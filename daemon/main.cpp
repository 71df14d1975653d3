#include <fcntl.h>

#include <csignal>
#include <cstdlib>
#include <span>

#include "daemon/handlers/broker.hpp"
#include "daemon/handlers/handlers.hpp"
#include "daemon/jobs/promised_result.hpp"
#include "daemon/loop/log.hpp"
#include "daemon/startup/backend_self_test.hpp"
#include "daemon/startup/probe_cases.hpp"
#include "platform/posix/activation.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/native.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/signal_pipe.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx {
namespace {

constexpr int already_running = 1;
constexpr int failed = 2;
constexpr std::string_view usage =
    "Usage: sbxd [--detach | --delegated] [--idle-seconds N] | --version\n"
    "The sandbox broker. The first sbxctl that needs it starts it, or else the service does.\n"
    "On SIGHUP it applies the policy files to the open sessions.\n\n"
    "  --detach          return once it listens, and go on in the background\n"
    "  --delegated       its control group is its own to manage, so policies may set limits\n"
    "  --idle-seconds N  close a session without a name after so long unused (default 3600)\n";

struct Options {
  bool detach = false;
  bool delegated = false;
  bool help = false;
  unsigned idle_seconds = 3600;
};

Options read_options(std::span<char*> words) {
  Options options;
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::string_view word = words[i];
    if (word == "--detach") {
      options.detach = true;
    } else if (word == "--delegated") {
      options.delegated = true;
    } else if (word == "--help" || word == "-h") {
      options.help = true;
    } else if (word == "--idle-seconds" && i + 1 < words.size()) {
      options.idle_seconds = parse_number<unsigned>(words[++i]).value_or(0);
      if (options.idle_seconds == 0) {
        throw std::runtime_error("--idle-seconds takes a whole number above 0");
      }
    } else {
      throw std::runtime_error("cannot use " + std::string(word) + "; see sbxd --help");
    }
  }
  if (options.detach && options.delegated) throw std::runtime_error("give --detach or --delegated, not both");
  return options;
}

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

void prepare_process() {
  fill_standard_descriptors();
  check(::chdir("/"), "chdir");
  ::umask(077);
  for (const int signal : {SIGPIPE, SIGXFSZ, SIGHUP}) set_signal_action(signal, SIG_IGN);
  // A run takes six descriptors, and a connection two. Commands inherit this limit, so it is no higher than
  // that needs.
  raise_descriptor_limit(16384);
  keep_heap_small();
}

void handle_signals(Broker& broker) {
  for (const int signal : {SIGTERM, SIGINT})
    broker.loop.on_signal(signal, [&broker] { broker.shut_down([] {}); });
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

void clear_up_after_predecessor(const DaemonPaths& paths) {
  if (paths.has_living_predecessor)
    return log_info("an earlier daemon, which no client can find any more, has yet to end");
  remove_old_session_directories(paths);
  write_lost_results(paths);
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
  const LivenessLock life(child_path(paths.places.state, base_name(paths.temporary_prefix)) + "alive");
  paths.has_living_predecessor = life.is_shared;
  clear_up_after_predecessor(paths);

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
  if (first == "--version") {
    write_all(STDOUT_FILENO, "sbxd " SBX_VERSION "\n");
    return EXIT_SUCCESS;
  }
  const Options options = read_options(words);
  if (!options.help) return start(options);
  write_all(STDOUT_FILENO, usage);
  return EXIT_SUCCESS;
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
