// Installing packages, and watching sessions.
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <stdexcept>

#include "platform/posix/files.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "tests/bench/benchmark.hpp"
#include "tests/bench/timing.hpp"

namespace sbx::bench {
namespace {

/// Packs the Node packages that Debian's npm depends on, serves them, and writes a project that needs them
/// all.
constexpr const char* registry = R"(
import glob, http.server, io, json, os, sys, tarfile
packed = {}
class Serve(http.server.BaseHTTPRequestHandler):
    protocol_version = 'HTTP/1.1'; disable_nagle_algorithm = True
    def do_GET(self):
        self.send_response(200); self.send_header('Content-Length', len(packed[self.path])); self.end_headers()
        self.wfile.write(packed[self.path])
    def log_message(*_): pass
http.server.ThreadingHTTPServer.request_queue_size = 256
server = http.server.ThreadingHTTPServer(('127.0.0.1', 0), Serve)
wanted, locked = {}, {}
for file in sorted(glob.glob(sys.argv[1] + '/*/package.json'))[:200]:
    folder = os.path.dirname(file); name = os.path.basename(folder); bytes = io.BytesIO()
    with tarfile.open(fileobj=bytes, mode='w:gz', dereference=True) as tar:
        tar.add(folder, 'package', filter=lambda one: None if 'node_modules' in one.name else one)
    packed[f'/{name}.tgz'] = bytes.getvalue(); wanted[name] = '1.0.0'
    locked['node_modules/' + name] = {'version': '1.0.0', 'resolved': f'http://127.0.0.1:{server.server_port}/{name}.tgz'}
project = {'name': 'app', 'dependencies': wanted}
json.dump(project, open('package.json', 'w'))
json.dump({'name': 'app', 'lockfileVersion': 3, 'packages': {'': project, **locked}}, open('package-lock.json', 'w'))
json.dump({'network': {'allowLocalPorts': [server.server_port]}}, open('../policy.json', 'w'))
print(len(wanted), end=''); sys.stdout.flush(); os.close(1); server.serve_forever()
)";

std::shared_ptr<void> killing(pid_t process) {
  return {nullptr, [process](void*) {
            ::kill(process, SIGKILL);
            wait_for(process);
          }};
}

void await_text(int terminal, const std::string& wanted) {
  std::array<char, 4096> chunk{};
  for (std::string shown; shown.find(wanted) == std::string::npos;) {
    pollfd source{terminal, POLLIN, 0};
    const ssize_t size = ::poll(&source, 1, 10'000) == 1 ? ::read(terminal, chunk.data(), chunk.size()) : 0;
    if (size <= 0) throw std::runtime_error("top never showed " + wanted);
    shown.append(chunk.data(), static_cast<std::size_t>(size));
  }
}

}  // namespace

std::vector<Figure> npm_ci(const Stage& stage) {
  constexpr int rounds = 5;
  const std::string own_packages = "/usr/lib/node_modules/npm/node_modules";
  Pipe ready = make_pipe();
  const auto server = killing(spawn(
      {"python3", "-c", registry, std::filesystem::exists(own_packages) ? own_packages : "/usr/share/nodejs"},
      stage.environment(), {-1, ready.write.get(), STDERR_FILENO}));
  ready.write.close();
  const std::string packages = read_all(ready.read.get());
  const Words install{"npm",     "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier",
                      "--silent"};
  const Words confined =
      followed_by(stage.sbxctl({"run", "--policy", stage.home() + "/policy.json", "--"}), install);
  const std::vector<double> times =
      take_turns(rounds, {[&] { stage.run(install); }, [&] { stage.run(confined); }},
                 [&] { stage.run({"rm", "-rf", "node_modules", stage.home() + "/.npm/_cacache"}); });
  return {{"npm ci of " + packages + " packages", quantity(times[0], 0, "ms"), quantity(times[1], 0, "ms"),
           quantity(times[1] / times[0], 2, "x")}};
}

std::vector<Figure> top_latency(const Stage& stage) {
  constexpr int sessions = 100;
  constexpr double target = 50;
  for (int i = 0; i < sessions; ++i)
    stage.run(stage.sbxctl({"run", "--session", "s" + std::to_string(i), "true"}));
  const Fd terminal(check(::posix_openpt(O_RDWR | O_NOCTTY), "posix_openpt"));
  check(::grantpt(terminal.get()) | ::unlockpt(terminal.get()), "unlockpt");
  const Fd screen = open_file(::ptsname(terminal.get()), O_RDWR | O_NOCTTY);
  Environment environment = stage.environment();
  // It has no sequence that repeats a letter.
  environment["TERM"] = "vt100";
  const auto top =
      killing(spawn(stage.sbxctl({"top"}), environment, {screen.get(), screen.get(), STDERR_FILENO}));
  await_text(terminal.get(), "sessions");
  std::vector<double> times;
  for (char letter = 'A'; letter <= 'Z'; ++letter) {
    const std::string mark(12, letter);
    pid_t client = 0;
    times.push_back(milliseconds_of([&] {
      client = spawn(stage.sbxctl({"run", "--session", "s" + std::to_string(letter), "true", mark}),
                     environment, {});
      await_text(terminal.get(), mark);
    }));
    wait_for(client);
  }
  const double typical = median(times);
  return {{"from starting sbxctl run to its row in top, with 100 sessions", "", "",
           quantity(typical, 1, "ms"), "50 ms", standing_of(typical <= target)}};
}

}  // namespace sbx::bench
