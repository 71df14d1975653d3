// The limits that the manual states, each from both sides. Those of pure code are with its unit tests.
// What takes long is hidden, and runs with `./dev soak`.

#include <fcntl.h>
#include <set>

#include "platform/posix/process.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/jobs.hpp"
#include "tests/support/site.hpp"

namespace sbx::test {
namespace {

constexpr std::size_t kibibyte = 1024;
constexpr std::size_t mebibyte = kibibyte * kibibyte;

std::string line_for(const std::string& method, const std::string& params) {
  return R"({"jsonrpc":"2.0","id":0,"method":")" + method + R"(","params":)" + params + "}\n";
}

/// The session "app" with a client.
struct Limited {
  void open(const std::string& policy = "{}") { session = open_session(box, "app", box.policy(policy)); }
  std::string start(const std::string& fields) {
    return R"({"run":)" + wire.call("run.start", start_params(box, fields))["result"]["run"].dump();
  }
  /// The call works so many times, and then gets `limit-exceeded` with this in its message.
  void check_holds(int count, const std::string& message, const std::function<Json(int)>& call) {
    for (int number = 0; number < count; ++number) {
      if (const Json response = call(number); !response.has("result"))
        FAIL(number << ": " << response.dump());
    }
    check_exceeds(call(count), message);
  }
  static void check_exceeds(const Json& response, const std::string& message) {
    CHECK(response["error"]["data"]["name"].text() == "limit-exceeded");
    CHECK_THAT(response["error"]["message"].text(), mentions(message));
  }
  Json open_child(int number, const std::string& parent) {
    return wire.call("session.open", R"({"session":{"name":"c)" + std::to_string(number) + R"(","parent":")" +
                                         parent + R"("}})");
  }
  /// For this process, and so for a daemon that has yet to start.
  static bool has_descriptors() {
    raise_descriptor_limit(16'384);
    if (::sysconf(_SC_OPEN_MAX) < 16'384) skip("this user may not open 16,384 files");
    return ::sysconf(_SC_OPEN_MAX) >= 16'384;
  }

  Sandbox box;
  Wire wire = box.connect("admin");
  Words session;
};

TEST_CASE_METHOD(Limited, "a request has up to 16 MiB, nested 32 deep", "[stated-limits]") {
  const auto answer_to = [&](const std::string& line) {
    Wire fresh = box.connect();
    fresh.send(line);
    return fresh.receive().value();
  };
  const std::string line = line_for("session.list", "{}");
  CHECK(answer_to(std::string((16 * mebibyte) + 1 - line.size(), ' ') + line).has("result"));
  check_exceeds(answer_to(std::string((16 * mebibyte) + 2 - line.size(), ' ') + line), "longer than");
  for (const std::size_t depth : {32U, 33U}) {
    const std::string nested = R"({"x":)" + std::string(depth - 2, '[') + std::string(depth - 2, ']') + "}";
    CHECK(answer_to(line_for("session.list", nested))["error"]["data"]["name"].text() ==
          (depth == 32 ? "invalid-params" : "parse-error"));
  }
}

TEST_CASE_METHOD(Limited, "2,048 clients are served", "[stated-limits]") {
  if (!has_descriptors()) return;
  REQUIRE(eventually([&] { return wire.call("daemon.status")["result"]["clients"].integer() == 1; }));
  std::deque<Wire> others;
  check_holds(2047, "2,048 clients", [&](int) {
    others.emplace_back(box.socket_path("broker")).send(line_for("hello", R"({"protocol":1})"));
    return others.back().receive().value();
  });
}

TEST_CASE_METHOD(Limited, "1,024 sessions are open, nested 16 deep", "[stated-limits]") {
  if (!has_descriptors()) return;
  open();
  check_holds(15, "16 deep", [&](int number) {
    return open_child(number, number == 0 ? "app" : "c" + std::to_string(number - 1));
  });
  check_holds(1024 - 16, "1,024 sessions", [&](int number) { return open_child(100 + number, "app"); });
}

TEST_CASE_METHOD(Limited, "2,048 runs go on, and the status lists 20 of their questions", "[stated-limits]") {
  if (!has_descriptors()) return;
  open(commands_policy(R"("ask": ["id *"])"));
  Wire user = box.connect("admin");
  user.call("approver.attach");
  // A run that waits for its answer needs no process.
  check_holds(2048, "2,048 commands", [&](int number) {
    if (number == 20 || number == 21) CHECK(wire.call("daemon.status")["result"]["waiting"].size() == 20);
    return wire.call("run.start", start_params(box, R"("background":true,"shell":"id )" +
                                                        std::to_string(number % 21) + '"'));
  });
}

TEST_CASE_METHOD(Limited, "1,024 calls wait for a job", "[stated-limits]") {
  open();
  const std::string run = start(R"("background":true,"shell":"exec sleep 600")") + "}";
  for (int waiting = 0; waiting < 1024; ++waiting) wire.send(line_for("run.wait", run));
  check_exceeds(wire.call("run.wait", run), "1,024 calls");
  box.connect().call("run.cancel", run);
  int answered = 0;
  while (answered < 1024 && wire.receive().value().has("result")) ++answered;
  CHECK(answered == 1024);
}

TEST_CASE_METHOD(Limited, "1 MiB of input is pending, in 4,096 calls", "[stated-limits]") {
  const auto [calls, size] = GENERATE(table<std::size_t, std::size_t>({{1, mebibyte}, {4096, 1}}));
  open();
  const std::string run = start(R"("stdin":true,"shell":")" + until_let_go() + R"(wc -c")");
  const auto input = [&](std::size_t bytes) {
    return run + R"(,"data":")" + std::string(bytes, 'x') + R"("})";
  };
  const std::size_t pipe = 16 * static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  REQUIRE(wire.fault_of("run.input", input(pipe)) == "none");
  for (std::size_t call = 0; call < calls; ++call) wire.send(line_for("run.input", input(size)));
  check_exceeds(wire.call("run.input", input(1)), "input is pending");
  let_go(box);
  REQUIRE(eventually([&] { return wire.fault_of("run.input", run + R"(,"end":true})") == "none"; }));
  CHECK(wire.await("run.output")["data"].text() == std::to_string(pipe + (calls * size)) + "\n");
}

// The socket and the pipes hold some too, so these two bounds are not sharp.
TEST_CASE_METHOD(Limited, "commands block once much of their output waits unread", "[stated-limits]") {
  const std::size_t size = GENERATE(256 * kibibyte, 2 * mebibyte);
  open();
  start(R"("shell":"printf %)" + std::to_string(size) + R"(s; touch done")");
  const auto is_done = [&] { return exists(box.workspace + "/done"); };
  // The daemon passes far more for another meanwhile.
  box.run("printf %16000000s");
  CHECK((size == 256 * kibibyte ? eventually(is_done) : !is_done()));
  wire.await("run.finished");
  CHECK(is_done());
}

TEST_CASE_METHOD(Limited, "requests are read until 4 MiB wait unread", "[stated-limits]") {
  const int pages = GENERATE(15, 20);
  open();
  const std::string run = start(R"("background":true,"shell":"printf %262144s")");
  wire.call("run.wait", run + "}");
  std::string requests;
  for (int page = 0; page < pages; ++page) requests += line_for("run.logs", run + R"(,"offset":0})");
  wire.send(requests + line_for("session.open", R"({"session":{"name":"late","parent":"app"}})"));
  const auto is_open = [&] {
    return box.connect().call("session.list").dump().find("\"late\"") != std::string::npos;
  };
  box.run("true");
  CHECK((pages == 15 ? eventually(is_open) : !is_open()));
  for (int reply = 0; reply <= pages; ++reply) CHECK(wire.receive().value().has("result"));
  CHECK(is_open());
}

TEST_CASE_METHOD(Limited, "about 512 calls of a run block at once", "[stated-limits]") {
  if (!has_descriptors()) return;
  const std::size_t calls = GENERATE(500U, 513U);
  box.prepare("mkfifo fifo");
  Child run = box.start_run("echo $PPID; " + act(R"(
import threading
def write():
    try: os.open('fifo', O_WRONLY)
    except BlockingIOError: os.write(1, b'EAGAIN\n')
threads = [threading.Thread(target=write) for _ in range()" +
                                                 std::to_string(calls) + R"()]
for thread in threads: thread.start()
for thread in threads: thread.join()
)"));
  // Each blocked call has a thread of the warden.
  const std::string threads = "/proc/" + run.read_line() + "/task";
  REQUIRE(eventually([&] { return list_directory(AT_FDCWD, threads).size() > 500; }));
  if (calls == 513) CHECK(run.read_line() == "EAGAIN");
  const Fd reader = open_file(box.workspace + "/fifo", O_RDONLY | O_NONBLOCK);
  const std::string rest = run.finish().out;
  CHECK((calls == 500 ? rest == "ok\n" : rest.ends_with("ok\n")));
}

TEST_CASE_METHOD(Limited, "a line typed on a command's terminal holds 4,095 bytes", "[stated-limits]") {
  for (const std::string size : {"4094", "4095", "4096"}) {
    box.prepare("printf '%" + size + "s\\n' | sbxctl run --tty -c 'wc -c > count'");
    CHECK(read_file(box.workspace + "/count") == (size == "4094" ? "4095\n" : "4096\n"));
  }
}

TEST_CASE("the daemon's log has three files of 2 MiB", "[stated-limits]") {
  const bool is_full = GENERATE(false, true);
  Sandbox box;
  box.prepare(
      "umask 077; mkdir -p ~/.local/state/sbx; cd ~/.local/state/sbx; echo 1 > sbxd.1.log;"
      "echo 2 > sbxd.2.log; { echo 0; yes; } | head -c " +
      std::to_string((2 * mebibyte) - (is_full ? 0 : 4096)) + " > sbxd.log");
  box.daemon();
  CHECK(box.bare("head -qn 1 ~/.local/state/sbx/sbxd.?.log").out == (is_full ? "0\n1\n" : "1\n2\n"));
}

TEST_CASE_METHOD(Limited, "16 spare wardens wait", "[stated-limits]") {
  const pid_t daemon = box.daemon();
  for (std::size_t count = 1; count <= 17; ++count) {
    box.run("true", {"--session", "s" + std::to_string(count)});
    // The spare is started before the next request is read.
    wire.call("session.list");
    CHECK(eventually([&] { return living_children(daemon).size() == std::min<std::size_t>(count, 16); }));
  }
}

TEST_CASE_METHOD(Limited, "a page of a log has 256 KiB", "[stated-limits]") {
  open();
  const std::string run = start(R"("background":true,"shell":"head -c 262145 /dev/zero")");
  wire.call("run.wait", run + "}");
  for (const std::string offset : {"0", "1"}) {
    const Json page =
        wire.call("run.logs", std::string(run).append(R"(,"offset":)").append(offset) + "}")["result"];
    CHECK(page["data"].text().size() == 256 * kibibyte);
    CHECK(page["more"].flag() == (offset == "0"));
  }
}

TEST_CASE_METHOD(Limited,
                 "a command is remembered to 4,096 bytes, recorded to 8,192 and asked about to 32 KiB",
                 "[stated-limits]") {
  open(commands_policy(R"("ask": ["true *"])"));
  Approver user(box);
  const auto of_size = [](std::size_t size) { return "true " + std::string(size - 5, 'x'); };
  for (const std::size_t size : {4096U, 4097U, 8192U, 8193U, 32'768U}) {
    CAPTURE(size);
    Child run = box.start_run(of_size(size), session);
    CHECK(user.decide("once")["choices"].size() == (size == 4096 ? 4 : 2));
    const std::string id = run.finish().result["run"].text();
    CHECK(ledger(box, {"--run", id, "--type", "run"}).at(0)["command"].text().size() ==
          std::min<std::size_t>(size, 8192));
  }
  check_withheld(box.run(of_size(32'769), session), "never", "32 KiB");
}

TEST_CASE_METHOD(Limited, "a session keeps 256 files of output", "[stated-limits]") {
  open();
  const std::string first = box.run("echo", session + Words{"--for-model"}).result["output"]["file"].text();
  // Older than any run's, and far cheaper to make.
  box.prepare("cd $(dirname " + first + "); touch {1..254}");
  for (const bool beyond : {false, true}) {
    box.run("echo", session + Words{"--for-model"});
    CHECK(box.bare("cd $(dirname " + first + "); ls | wc -l; ls 1").out == (beyond ? "256\n" : "256\n1\n"));
  }
}

/// Python that speaks on the channel of actions. `ask` gives the error's name, or "result".
std::string with_channel(const std::string& python) {
  return act(R"(
import json
def channel(): return socket.create_connection(('127.0.0.1', 1017)).makefile('rw')
def ask(line, method, size=0, **params):
    try:
        print(json.dumps(dict(jsonrpc='2.0', id=1, method=method, params=params)).ljust(size), file=line, flush=True)
        reply = json.loads(line.readline())
    except (ConnectionError, ValueError): return 'closed'
    return reply['error']['data']['name'] if 'error' in reply else 'result'
)" + python);
}

TEST_CASE_METHOD(Limited, "the channel of actions takes 16 connections and lines of 512 KiB",
                 "[stated-limits]") {
  open(
      R"({"actions": {"zeros": {"run": ["sh", "-c", "yes | head -c $0", "{{n}}"], "values": {"n": "integer"}}}})");
  CHECK(box.run(with_channel("held = [channel() for _ in range(17)]\n"
                             "print(*(ask(line, 'action.list') for line in held[15:])); os._exit(0)"),
                session)
            .out == "result closed\n");
  CHECK(box.run(with_channel("print(*(ask(channel(), 'action.list', 512 * 1024 + more) for more in (0, 1)))"),
                session)
            .out == "result limit-exceeded\nok\n");
  for (const std::size_t size : {mebibyte, mebibyte + 1}) {
    const Finished ran =
        box.run("sbxctl action zeros --value n=" + std::to_string(size) + " | wc -c", session);
    CHECK(ran.out == "1048576\n");
    CHECK(ran.err.empty() == (size == mebibyte));
  }
}

TEST_CASE_METHOD(Limited, "the ledger has a run's first 100 calls that were turned away", "[stated-limits]") {
  open(R"({"actions": {"greet": {"run": ["echo"]}}})");
  box.run(with_channel("for n in range(1, 102): ask(channel(), 'action.call', name=f'a{n}')"), session);
  const Words targets = column(ledger(box, {"--type", "refusal"}), "target");
  REQUIRE(targets.size() == 100);
  CHECK(targets.back() == "sbxctl action a100");
}

TEST_CASE_METHOD(Limited, "an HTTP header has 64 KiB, and a run's traffic lists 256 destinations",
                 "[stated-limits]") {
  const Site site(box);
  check_prints(box, client(R"(
for size in (65536, 65537):
    request = connect(b'app.test', ECHO)
    print(status(proxy(request[:-2] + b'X: '.ljust(size - len(request) - 2, b'x') + b'\r\n\r\n')))
)"),
               "200\n431\nok\n", site.policy());
  std::string pins;
  for (int host = 1; host <= 257; ++host)
    pins += (host == 1 ? "\"h" : ",\"h") + std::to_string(host) + R"(.test":"127.0.0.1")";
  const Finished ran =
      box.run(client("for n in range(1, 258): assert echoes(by_connect(b'h%d.test' % n, ECHO))"),
              box.policy(R"({"network": {"allowedDomains": ["*.test"], "hosts": {)" + pins + "}}}"));
  CAPTURE(ran.err);
  const Words listed =
      column(ledger(box, {"--type", "traffic", "--run", ran.result["run"].text()}), "target");
  // What passes after the run has returned gets a second entry.
  const std::set<std::string> targets(listed.begin(), listed.end());
  CHECK(targets.size() == 257);
  CHECK(targets.contains("others"));
}

TEST_CASE_METHOD(Limited, "a directory that may hold a protected path is renamed up to 256 levels deep",
                 "[stated-limits]") {
  open(R"({"filesystem": {"denyWrite": ["**/kept"]}})");
  box.prepare("mkdir -p at$(printf /d%.0s {2..256}) beyond$(printf /d%.0s {2..257})");
  CHECK(box.run("mv at moved", session).status == 0);
  CHECK_THAT(box.run("mv beyond also-moved", session).err, mentions("too deep"));
}

TEST_CASE_METHOD(Limited, "a repository is protected beyond the 2,000 folders that are surveyed",
                 "[.long][stated-limits]") {
  // The levels are searched in turn, so this one is found last.
  box.prepare("mkdir -p {1..1000} 1/{1..999}; git init -q 1/1/inner");
  const auto is_guarded = [&](const std::string& name) {
    return box.run("echo >> 1/1/inner/.git/config", {"--session", name}).status != 0;
  };
  CHECK(is_guarded("at"));
  box.prepare("mkdir 1001");
  CHECK(is_guarded("beyond"));
}

TEST_CASE_METHOD(Limited, "undo keeps up to its size, and compares files of up to 8 MiB", "[stated-limits]") {
  const std::size_t more = GENERATE(0U, 1U);
  open(R"({"undo": {"maxMegabytes": 1}})");
  const auto overwrite = [&](std::size_t size, const Words& options) {
    box.prepare("yes $(printf %4095s) x | head -c " + std::to_string(size + more) + " > file");
    return box.run("echo new > file", options).result;
  };
  CHECK(overwrite(mebibyte, session)["undo"].text() == (more == 0 ? "whole" : "partly"));
  const Finished shown = box.ctl({"changes", overwrite(8 * mebibyte, {})["run"].text(), "--diff"});
  CHECK(shown.out.ends_with("+new\n") == (more == 0));
}

TEST_CASE_METHOD(Limited, "bubblewrap takes 250 ports", "[stated-limits][bubblewrap]") {
  std::string hosts = R"("app.test:2000")";
  for (int port = 2001; port < 2250; ++port) hosts += R"(,"app.test:)" + std::to_string(port) + '"';
  const auto run = [&](const std::string& list) {
    return box.run("true", Words{"--backend", "bubblewrap"} +
                               box.policy(R"({"network": {"allowedDomains": [)" + list + "]}}"));
  };
  CHECK(run(hosts).status == 0);
  CHECK_THAT(run(hosts + R"(,"app.test:2250")").err, mentions("more than 250 ports"));
}

TEST_CASE("the MCP server keeps its limits on lines, subscriptions, patterns and lists", "[stated-limits]") {
  Sandbox box;
  Child server = box.start_ctl({"mcp"});
  int id = 0;
  const auto ask = [&](const std::string& method, const std::string& params, std::size_t size = 0) {
    std::string line = R"({"jsonrpc":"2.0","id":)" + std::to_string(++id) + R"(,"method":")" + method +
                       R"(","params":{)" + params +
                       R"("_meta":{"io.modelcontextprotocol/clientCapabilities":{},)"
                       R"("io.modelcontextprotocol/protocolVersion":"2026-07-28"}}})";
    line.resize(std::max(size, line.size()), ' ');
    server.write_line(line);
    return Json(server.read_line());
  };
  CHECK(ask("server/discover", "", 4 * mebibyte).has("result"));
  CHECK(ask("server/discover", "", (4 * mebibyte) + 1).has("error"));
  for (int count = 1; count <= 65; ++count)
    CHECK(ask("subscriptions/listen", R"("notifications":{},)").has("error") == (count == 65));
  const std::string run =
      ask("tools/call",
          R"("name":"start_job","arguments":{"command":"true"},)")["result"]["structuredContent"]["run"]
          .dump();
  for (const std::size_t size : {200U, 201U}) {
    const Json waited = ask("tools/call", R"("name":"wait_job","arguments":{"run":)" + run + R"(,"until":")" +
                                              std::string(size, 'x') + R"("},)");
    CHECK((waited.dump().find("1 to 200 bytes") == std::string::npos) == (size == 200));
  }
  for (const int more : {0, 1}) {
    const std::string text = "touch $OUTSIDE/{1.." + std::to_string(20 + more) + "} f" +
                             std::to_string(more) + "-{1.." + std::to_string(200 + more) + "}";
    const Json ran = ask("tools/call", R"("name":"run","arguments":{"command":")" + text +
                                           R"("},)")["result"]["structuredContent"];
    CHECK(ran["violations"].size() == 20);
    CHECK((ran["unlistedViolations"].integer() > 0) == (more == 1));
    const Json changed = ask("tools/call", R"("name":"list_changes","arguments":{"run":)" +
                                               ran["run"].dump() + "},")["result"]["structuredContent"];
    CHECK(changed["changes"].size() == 200);
    CHECK(changed["unlistedChanges"].integer() == more);
  }
}

TEST_CASE_METHOD(Limited, "10,000 grants are in force", "[.long][stated-limits]") {
  // Each session's policy stays small.
  for (int number = 0; number < 200; ++number) open_session(box, "s" + std::to_string(number));
  check_holds(10'000, "10,000 grants", [&](int number) {
    return wire.call("grant.add", R"({"effect":"allow","operation":"host","session":"s)" +
                                      std::to_string(number % 200) + R"(","target":"h)" +
                                      std::to_string(number) + R"(.test"})");
  });
}

TEST_CASE_METHOD(Limited, "an action takes 256 MiB of input, in 100,000 calls", "[.long][stated-limits]") {
  const std::string calls = GENERATE("1024, 'x' * 256 * 1024", "100000, 'x'");
  open(R"({"actions": {"count": {"run": ["wc"], "input": true}}})");
  CHECK(box.run(with_channel("calls, data = " + calls + R"(
line = channel(); ask(line, 'action.call', name='count')
print(*{ask(line, 'action.input', data=data) for _ in range(calls)}, ask(line, 'action.input', data='x'))
)"),
                session)
            .out == "result limit-exceeded\nok\n");
}

TEST_CASE_METHOD(Limited, "undo copies 256 MiB of a file, and notes 250,000 paths",
                 "[.long][stated-limits]") {
  const std::size_t more = GENERATE(0U, 1U);
  const std::string kept = more == 0 ? "whole" : "partly";
  box.prepare("head -c " + std::to_string((256 * mebibyte) + more) + " /dev/zero > file");
  // Where blocks can be shared, nothing is copied.
  if (box.bare("cp --reflink=always file $OUTSIDE").status != 0)
    CHECK(box.run("echo 1<> file").result["undo"].text() == kept);
  const std::string paths = std::to_string(250'000 + more);
  CHECK(box.run(act("for n in range(" + paths + "):\n os.symlink('x', str(n))\n if n % 1000 == 0: print()"))
            .result["undo"]
            .text() == kept);
}

TEST_CASE_METHOD(Limited, "2 GiB of a run's output is saved", "[.long][stated-limits]") {
  const Json output =
      box.run("yes $(printf %4095s) x | head -c 2147483649", {"--for-model"}).result["output"];
  CHECK(output["savedBytes"].integer() == std::int64_t{2} << 30);
  CHECK(output["totalBytes"].integer() == (std::int64_t{2} << 30) + 1);
}

}  // namespace
}  // namespace sbx::test
