// Real programs under the default profile, compared with bare. docs/dev/programs.md has the results.

#include <cstdlib>
#include <filesystem>

#include "platform/posix/process.hpp"
#include "policy/text.hpp"
#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/site.hpp"

namespace sbx::test {
namespace {

/// Runs the steps confined, each as a command of its own, and then bare in the same place and with the caches
/// empty again. Each must succeed, print the same both times, and be refused nothing. Returns all that
/// output.
std::string check_like_bare(Sandbox& box, const Words& steps) {
  box.prepare("cp -a . \"$OUTSIDE/before\"");
  Words printed;
  for (const std::string& step : steps) {
    const Finished ran = box.run("set -eo pipefail\n" + step);
    CAPTURE(step, ran.out, ran.err);
    REQUIRE(ran.status == 0);
    check_unreported(ran);
    printed.push_back(ran.out);
  }
  box.prepare("find . -mindepth 1 -delete; rm -rf ~/.cache ~/.cargo ~/.npm; cp -a \"$OUTSIDE/before/.\" .");
  for (std::size_t at = 0; at < steps.size(); ++at) {
    const Finished ran = box.bare("set -eo pipefail\n" + steps[at]);
    CAPTURE(steps[at], ran.err);
    REQUIRE(ran.status == 0);
    CHECK(ran.out == printed[at]);
  }
  return join(printed, "");
}

TEST_CASE("real programs: cargo builds the same bytes as bare", "[promise-3][real-programs]") {
  Sandbox box;
  if (!has_programs(box, {"cargo"})) return;
  write_file(box.workspace + "/Cargo.toml", "[package]\nname = 'tiny'\nversion = '1.0.0'\n");
  write_file(box.workspace + "/build.rs", R"(fn main() {
      std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", "6 * 7").unwrap(); })");
  write_file(box.workspace + "/src/main.rs",
             R"(fn main() { println!("got {}", include!(concat!(env!("OUT_DIR"), "/made.rs"))); })");
  CHECK_THAT(check_like_bare(box, {"cargo run --offline; sha256sum target/debug/tiny"}), mentions("got 42"));
}

TEST_CASE("real programs: Go builds the same bytes as bare, and tests", "[promise-3][real-programs]") {
  Sandbox box;
  if (!has_programs(box, {"go"})) return;
  box.environment["GOPROXY"] = "off";
  write_file(box.workspace + "/go.mod", "module tiny\ngo 1.19\n");
  write_file(box.workspace + "/main.go", R"(package main; import "fmt"
      func answer() int { return 42 }
      func main() { fmt.Println("got", answer()) })");
  write_file(box.workspace + "/main_test.go", R"(package main; import "testing"
      func TestAnswer(t *testing.T) { if answer() != 42 { t.Fail() } })");
  CHECK_THAT(check_like_bare(box, {"go build; ./tiny; sha256sum tiny; go test >&2"}), mentions("got 42"));
}

TEST_CASE("real programs: npm installs the same tree as bare", "[promise-3][real-programs]") {
  Sandbox box;
  if (!has_programs(box, {"npm"})) return;
  box.environment.insert({{"npm_config_offline", "true"}, {"npm_config_update_notifier", "false"}});
  write_file(box.workspace + "/part/package.json", R"({"name": "part", "version": "1.0.0", "bin": "main.js",
      "scripts": {"postinstall": "echo 42 > made.json"}})");
  write_file(box.workspace + "/part/main.js", "#!/usr/bin/env node\nconsole.log('got', require('./made'))");
  write_file(box.workspace + "/package.json", R"({"name": "tiny", "scripts": {"build": "part"}})");
  CHECK_THAT(check_like_bare(box, {R"(npm install --install-links --no-audit ./part >&2; npm run build
                                      find node_modules -printf '%p %M %l\n' | sort; cat package-lock.json)"}),
             mentions("got 42"));
}

TEST_CASE("real programs: Java builds the same bytes as bare", "[promise-3][real-programs]") {
  Sandbox box;
  if (!has_programs(box, {"javac"})) return;
  write_file(box.workspace + "/Tiny.java", R"(class Tiny {
      public static void main(String[] words) throws Exception {
        new ProcessBuilder("echo", "got", "42").inheritIO().start().waitFor(); } })");
  CHECK_THAT(check_like_bare(box, {"javac Tiny.java; java Tiny; sha256sum Tiny.class"}), mentions("got 42"));
}

// Hidden, since it compiles for a minute.
TEST_CASE("real programs: sbx builds the same bytes as bare", "[.][real-programs]") {
  // CMake links `docs` into the folder of this program.
  const std::string sources = std::filesystem::canonical(program_directory() + "/docs/..");
  Sandbox box;
  box.environment["SOURCES"] = sources;
  if (!has_programs(box, {"cmake", "ninja", "ccache"})) return;
  if (!exists(sources + "/CMakeLists.txt")) return skip("the tests' user cannot read " + sources);
  const std::string printed = check_like_bare(
      box, {"cmake -S \"$SOURCES\" -B build -G Ninja -DCMAKE_BUILD_TYPE=Release >&2",
            "ninja -j1 -C build sbx_posix restricted-host >&2", "ninja -C build clean",
            "ninja -C build sbx_posix restricted-host >&2; ccache --print-stats | grep direct_cache_hit",
            "sha256sum build/platform/libsbx_posix.a build/tests/programs/restricted-host"});
  CHECK_THAT(printed, mentions("direct_cache_hit\t") && !mentions("direct_cache_hit\t0"));
}

/// Puts PostgreSQL on the PATH, with a folder and a free port for its server. `./dev test` sets
/// SBX_POSTGRESQL.
bool set_up_postgresql(Sandbox& box) {
  const char* const given = std::getenv("SBX_POSTGRESQL");
  const std::string folder =
      given != nullptr ? given
                       : std::string(trim(box.bare("ls -dv /usr/lib/postgresql/*/bin | tail -1").out));
  if (!folder.empty()) box.environment["PATH"].insert(0, folder + ":");
  const Finished port =
      box.bare(act("s = socket.socket(); s.bind(('127.0.0.1', 0)); print(s.getsockname()[1])"));
  box.environment.insert({{"PGDATA", box.workspace + "/data"},
                          {"PGHOST", box.workspace},
                          {"PGPORT", split(port.out, '\n').front()},
                          {"PGUSER", "me"},
                          {"PGDATABASE", "postgres"}});
  return has_programs(box, {"initdb"});
}

constexpr const char* make_cluster = "initdb --no-sync --auth trust --username me >&2";
constexpr const char* start_server =
    "pg_ctl start --silent --log log --options \"-k '$PGHOST' -h 127.0.0.1\"";

TEST_CASE("real programs: a PostgreSQL server serves the session's later commands",
          "[promise-3][real-programs]") {
  Sandbox box;
  if (!set_up_postgresql(box)) return;
  const std::string printed = check_like_bare(
      box, {make_cluster, start_server,
            "psql -XqAt -c 'create table t as select generate_series(1, 1000) n' -c checkpoint",
            "psql -XqAt -c 'select sum(n), inet_server_addr() from t'",
            "psql -XqAt -h 127.0.0.1 -c 'select sum(n), inet_server_addr() from t'", "pg_ctl stop --silent"});
  CHECK(printed == "500500|\n500500|127.0.0.1\n");
}

TEST_CASE("real programs: another session reaches a PostgreSQL server as the notice says",
          "[promise-3][real-programs]") {
  Sandbox box;
  if (!set_up_postgresql(box)) return;
  const Words owner = open_session(box, "owner");
  const Words guest = open_session(box, "guest");
  REQUIRE(box.run(std::string(make_cluster) + " && " + start_server, owner).status == 0);
  for (const std::string query : {"psql -XAtc 'select 42'", "psql -h 127.0.0.1 -XAtc 'select 42'"}) {
    const Finished refused = box.run(query, guest);
    CAPTURE(query, refused.err);
    CHECK(refused.status == 2);
    const std::string remedy = refused.result["violations"][0]["suggestion"].text();
    CHECK_THAT(refused.err, mentions("ask the user to run: " + remedy));
    box.prepare(remedy);
    CHECK(box.run(query, guest).out == "42\n");
  }
  // The server ends with its session, and the next one recovers the data.
  REQUIRE(box.run("psql -Xc 'create table t as select 42'", owner).status == 0);
  REQUIRE(box.ctl({"session", "close", "owner"}).status == 0);
  const Finished again = box.run(std::string(start_server) + " && psql -XAtc 'table t'", guest);
  CAPTURE(again.err);
  CHECK(again.out == "42\n");
  check_unreported(again);
  CHECK(box.run("pg_ctl stop", guest).status == 0);
}

/// Its argument picks a fault, or `w` to wait for a signal.
constexpr const char* patient = R"(#include <stdio.h>
    #include <stdlib.h>
    #include <sys/prctl.h>
    #include <unistd.h>
    int twice(int n) { return 2 * n; }
    int main(int count, char** words) {
      const char wish = count > 1 ? words[1][0] : 0;
      for (int round = 0; round < 9; ++round) {
        char* bytes = malloc(7);
        if (wish == 'o') bytes[7] = 1;
        if (wish != 'l') free(bytes);
      }
      fclose(fopen("made", "w"));
      if (wish == 'w') prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
      printf("got %d\n", twice(21));
      fflush(stdout);
      if (wish == 'w') pause();
    })";

bool build_patient(Sandbox& box, const Words& tools, const std::string& flags = "") {
  if (!has_programs(box, tools)) return false;
  write_file(box.workspace + "/patient.c", patient);
  REQUIRE(box.run("cc -g patient.c -o patient " + flags).status == 0);
  return true;
}

TEST_CASE("real programs: gdb stops, changes and attaches to a child", "[promise-3][real-programs]") {
  Sandbox box;
  if (!build_patient(box, {"gdb"})) return;
  const std::string printed = check_like_bare(box, {R"(
      gdb -nx -batch -ex 'break twice' -ex run -ex 'set var n = 50' -ex continue patient | grep -v Inferior)",
                                                    R"(
      read -r < <(exec ./patient wait)
      gdb -nx -batch -p $! -ex 'frame function main' -ex 'print wish' -ex kill | grep '^\$1')"});
  CHECK_THAT(printed, mentions("twice (n=21)") && mentions("got 100") && mentions("$1 = 119 'w'"));
}

TEST_CASE("real programs: strace shows a child's calls and injects errors", "[promise-3][real-programs]") {
  Sandbox box;
  if (!build_patient(box, {"strace"})) return;
  const std::string printed = check_like_bare(
      box, {"strace -f -e trace=%file -z ./patient 2>&1 | grep -e made -e exited",
            "strace -e trace=mkdir,mkdirat -e inject=all:error=ENOSPC:when=1+ -P new mkdir new "
            "2>&1 || ls"});
  CHECK_THAT(printed, mentions(R"("made", O_WRONLY|O_CREAT|O_TRUNC, 0666) = 3)") && mentions("(INJECTED)"));
}

TEST_CASE("real programs: strace does without a filter of its own, which would miss the gated calls",
          "[promise-3][real-programs]") {
  Sandbox box;
  if (!build_patient(box, {"strace"})) return;
  const std::string text = "strace -f --seccomp-bpf -e trace=openat,write ./patient";
  const Finished ran = box.run(text);
  for (const Finished& traced : {box.bare(text), ran}) {
    CHECK(traced.status == 0);
    CHECK_THAT(traced.err, mentions(R"("made", O_WRONLY)") && mentions(R"(write(1, "got 42)"));
  }
  CHECK_THAT(ran.err, mentions("trace without them"));
  CHECK(ran.refusals() == Words{"ptrace seccomp stops"});
}

TEST_CASE("real programs: a tracer of another run's process is told to start both in one command",
          "[promise-3][real-programs]") {
  Sandbox box;
  if (!build_patient(box, {"gdb", "strace"})) return;
  const Finished started = box.run("read -r < <(exec ./patient wait); echo $!");
  box.environment["PATIENT"] = trim(started.out);
  for (const char* tracer : {"gdb -nx -batch -p $PATIENT -ex 'info registers pc'", "strace -p $PATIENT"}) {
    const Finished refused = box.run(tracer);
    CAPTURE(tracer);
    CHECK(refused.status != 0);
    CHECK_THAT(refused.err,
               mentions("only this run's own processes can be traced; start both in one command"));
  }
  CHECK(box.bare("gdb -nx -batch -p $PATIENT -ex 'info registers pc'").status == 0);
}

TEST_CASE("real programs: AddressSanitizer finds an overflow and a leak", "[promise-3][real-programs]") {
  Sandbox box;
  if (!build_patient(box, {"cc"}, "-fsanitize=address")) return;
  const std::string printed =
      check_like_bare(box, {"./patient", "(./patient overflow || echo $?) 2>&1 | grep -E '^(SUMMARY|1$)'",
                            "(./patient leak || true) 2>&1 | grep -o 'LeakSanitizer: .*'"});
  CHECK_THAT(printed, mentions("got 42") && mentions("heap-buffer-overflow") && mentions("patient.c:10") &&
                          mentions("detected memory leaks"));
}

/// Serves the workspace on loopback, and prints the page as Chromium has built it and a digest of its
/// picture. The browser is kept from its maker's hosts and from the machine's buses.
std::string browse(const std::string& flags) {
  return R"sh(exec 3< <(exec python3 -u -m http.server --bind 127.0.0.1 0 2> /dev/null)
      trap "kill $!" EXIT
      read -r _ _ _ _ _ port _ <&3
      export DBUS_{SYSTEM,SESSION}_BUS_ADDRESS=unix:path=$OUTSIDE/no-bus
      rm -f page.png
      chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
        --disable-component-update --disable-sync --user-data-dir="$(mktemp -d -p "$PWD")" --no-proxy-server \
        --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' --dump-dom --screenshot=page.png )sh" +
         flags + " http://127.0.0.1:$port/ && sha256sum page.png";
}

TEST_CASE("real programs: Chromium renders as it does bare once its own sandbox is off, as the notice says",
          "[promise-3][real-programs]") {
  Sandbox box;
  if (!has_programs(box, {"chromium"}) || !may_look_up_names()) return;
  write_file(box.workspace + "/index.html",
             "<body bgcolor=teal><p id=p></p><script>p.textContent = 'got ' + 6 * 7</script>");
  const Finished nested = box.run(browse(""));
  CHECK(nested.status != 0);
  CHECK_THAT(nested.err, mentions("turn its own sandbox off, as with --no-sandbox") &&
                             mentions("with its own sandbox off first") && !mentions("will not help"));

  const Finished in_new_home = box.run(browse("--no-sandbox"));
  const Finished bare = box.bare(browse("--no-sandbox"));
  // Now there is a folder of Chromium's in the home, which counts as a credential.
  const Finished in_used_home = box.run(browse("--no-sandbox"));
  CAPTURE(in_new_home.err, in_used_home.err);
  CHECK_THAT(bare.out, mentions(">got 42<") && mentions("page.png"));
  CHECK(in_new_home.out == bare.out);
  CHECK(in_used_home.out == bare.out);
  CHECK_THAT(join(in_used_home.refusals(), "\n"), !mentions(box.root));
}

}  // namespace
}  // namespace sbx::test
