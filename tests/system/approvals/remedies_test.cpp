#include <array>
#include "policy/text.hpp"
#include "tests/support/approver.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/site.hpp"

namespace sbx::test {
namespace {

struct Failure {
  const char* preparation;
  const char* work;
  const char* remedy;  ///< After `sbxctl allow`.
};

// clang-format off
constexpr auto failures = std::to_array<Failure>({
    {"", "mkdir -p ~/.local/share/tool/data && touch ~/.local/share/tool/data/f", "write ~/.local/share/tool"},
    {"mkdir ~/.config", "mkdir ~/.config/tool && echo a > ~/.config/tool/settings", "write ~/.config/tool"},
    {"", "echo a > ~/.toolrc", "write ~/.toolrc"},
    {"mkdir ~/notes; echo a > ~/notes/a", "sed -i s/a/b/ ~/notes/a", "write ~/notes"},
    {"mkdir ~/notes; touch ~/notes/a", "rm ~/notes/a", "delete ~/notes"},
    {"mkdir ~/data", "python3 -c 'import os, sqlite3; sqlite3.connect(os.path.expanduser(\"~/data/a.db\")).execute(\"create table t(x)\")'", "write ~/data"},
    {"mkdir ~/envs", "python3 -m venv --without-pip ~/envs/app", "write ~/envs/app"},
    {"mkdir ~/scratch", "mktemp -d ~/scratch/tmp.XXXXXXXXXX", "write ~/scratch"},
    {"mkdir ~/backups; touch a", "tar -czf ~/backups/a.tgz a", "write ~/backups"},
    {"mkdir ~/out; echo 'int main(){}' > a.cpp", "g++ a.cpp -o ~/out/a", "write ~/out"},
    {"mkdir ~/site; printf 'install:\\n\\tcp Makefile ~/site/\\n' > Makefile", "make install", "write ~/site"},
    {"git init -q .; mkdir ~/patches; git -c user.name=a -c user.email=a@a.test commit -q --allow-empty -m a", "git bundle create ~/patches/all HEAD", "write ~/patches"},
    {"mkdir ~/keys", "openssl rand -out ~/keys/seed 8", "write ~/keys"},
    {"mkdir ~/logs", "node -e 'fs.appendFileSync(os.homedir() + \"/logs/a.log\", \"a\")'", "write ~/logs"},
    {"mkdir ~/.aws; touch ~/.aws/credentials", "cat ~/.aws/credentials", "read ~/.aws/credentials"},
    {"mkdir ~/.aws; touch ~/.aws/credentials", "cat ~/.aws/credentials 2> /dev/null; curl -fsS http://app.test:$PORT/", "host app.test:$PORT"},
    {"mkdir ~/.tool", "touch ~/.tool/last-check 2> /dev/null; curl -fsS http://app.test:$PORT/ || { echo no app.test; false; }", "host app.test:$PORT"},
    {"mkdir ~/reports", "curl -s http://other.test:$PORT/ > /dev/null; echo a > ~/reports/report.txt", "write ~/reports"},
    {"", "python3 -c 'import os, urllib.request as u; u.urlopen(\"http://app.test:\" + os.environ[\"PORT\"])'", "host app.test:$PORT"},
    {"", "node -e 'net.connect(process.env.PORT, \"app.test\", () => process.exit(0))'", "host app.test:$PORT"},
    {"", "curl -fsS http://localhost:$PORT/", "host 127.0.0.1:$PORT"},
});
// clang-format on

TEST_CASE("the first remedy alone makes the work succeed, and is the smallest that does",
          "[promise-4][toolchains]") {
  const Failure failure = GENERATE(from_range(failures));
  CAPTURE(failure.work);
  Sandbox box;
  if (!has_programs(box, {"curl", "g++", "make", "node", "openssl"})) return;
  const Site site(box);
  const Words session = open_session(box, "app", site.policy(R"("allowedDomains": [])"));
  box.prepare(std::string("true; ") + failure.preparation);
  const Finished refused = box.run(failure.work, session);
  CHECK(refused.status != 0);
  const std::string remedy = site.fill(std::string("sbxctl allow ") + failure.remedy + " --session app");
  REQUIRE_THAT(refused.result["notice"].text(), Catch::Matchers::EndsWith(remedy));
  box.prepare(remedy);
  CHECK(box.run(failure.work, session).status == 0);
}

TEST_CASE("a random name in a shared folder is allowed once at most", "[promise-5]") {
  Sandbox box;
  const std::string work = "echo a > ~/.toolrc.4815162342.tmp";
  CHECK_THAT(box.run(work).err, !mentions("sbxctl allow"));
  CHECK_THAT(box.ctl({"policy", "suggest"}).out, !mentions("toolrc"));
  Approver user(box);
  Child run = box.start_run(work);
  CHECK(user.decide("once")["choices"].dump() == R"(["deny","once"])");
  CHECK(run.finish().status == 0);
}

TEST_CASE("policy suggest offers no folder that many programs share") {
  Sandbox box;
  box.prepare("mkdir -p ~/.local/share ~/.config ~/projects");
  CHECK(box.run("mkdir ~/.local/share/tool ~/projects/new; touch ~/.config/toolrc").status == 1);
  const std::string patch = box.ctl({"policy", "suggest"}).out;
  CHECK_THAT(patch, mentions(R"("~/.local/share/tool")") && mentions(R"("~/.config/toolrc")") &&
                        mentions(R"("~/projects/new")"));
}

TEST_CASE("a grant for every project holds in another, and outlasts the daemon", "[promise-5]") {
  Sandbox box;
  box.prepare("mkdir ~/other");
  const std::string id = administer(box, {"allow", "write", box.outside, "--everywhere"})["id"].text();
  box.prepare("sbxctl shutdown");
  box.directory = box.home + "/other";
  CHECK(box.run("touch $OUTSIDE/f").status == 0);
  administer(box, {"revoke", id});
  CHECK(box.run("touch $OUTSIDE/f").status == 1);
}

TEST_CASE("a question that was silenced changes no rule, and is asked again once that is revoked",
          "[promise-5]") {
  Sandbox box;
  box.prepare("mkdir $OUTSIDE/open");
  const Words session = open_session(
      box, "app", box.policy(R"({"filesystem": {"allowWrite": [")" + box.outside + R"(/open"]}})"));
  Approver user(box);
  Child run = box.start_run("touch $OUTSIDE/f", session);
  const std::string id = user.question()["id"].dump();
  CHECK(user.fault_of(R"({"id":)" + id + R"(,"choice":"once","silent":true})") == "invalid-choice");
  user.process.write_line(R"({"id":)" + id + R"(,"choice":"deny","silent":true})");
  user.next("answered");
  CHECK(run.finish().status == 1);
  CHECK(approvals(box.run("touch $OUTSIDE/g", session)) == Words{"refused"});
  CHECK(box.run("touch $OUTSIDE/open/f", session).status == 0);
  administer(box, {"revoke", grants(box).at(0)["id"].text()});
  Child again = box.start_run("touch $OUTSIDE/f", session);
  user.decide("once");
  CHECK(again.finish().status == 0);
}

TEST_CASE("a refusal shows while its command runs, and is counted once", "[promise-4]") {
  Sandbox box;
  Child run = box.start_run(
      "for i in {1..12}; do touch $OUTSIDE/early 2> /dev/null; done; read; mkdir $OUTSIDE/late");
  CHECK(eventually([&] { return !ledger(box, {"--type", "refusal"}).empty(); }));
  CHECK_THAT(box.ctl({"status"}).out, mentions("/early"));
  CHECK_THAT(run.read_error_line(),
             mentions("[sbx] The sandbox keeps refusing: write " + box.outside + "/early"));
  const Finished ran = run.finish("\n");
  std::int64_t counted = 0;
  for (const Json& entry : ledger(box, {"--type", "refusal"})) counted += entry["count"].integer();
  CHECK(counted == ran.result["violations"][0]["count"].integer() + 1);
}

TEST_CASE("npm ci gives up on a refused registry", "[toolchains]") {
  Sandbox box;
  if (!has_programs(box, {"npm"})) return;
  const Site site(box);
  // More packages than npm opens connections.
  box.prepare(act(R"(
import json
project = {'name': 'app', 'dependencies': {f'p{i}': '1.0.0' for i in range(40)}}
locked = {'node_modules/' + name: {'version': '1.0.0', 'resolved': f'https://other.test:{os.environ["PORT"]}/{name}.tgz'} for name in project['dependencies']}
with open('package.json', 'w') as file: json.dump(project, file)
with open('package-lock.json', 'w') as file: json.dump({'lockfileVersion': 3, 'packages': {'': project, **locked}}, file))"));
  const Finished ran = box.run(
      "npm ci --no-audit --no-update-notifier --fetch-retry-mintimeout=50 --fetch-retry-maxtimeout=100",
      site.policy());
  CHECK(ran.status == 1);
  CHECK_THAT(ran.err, mentions("sbxctl allow host other.test"));
  CHECK(ran.result["violations"][0]["count"].integer() < 500);
}

TEST_CASE("sbxctl says so when it runs inside the sandbox") {
  Sandbox box;
  for (const std::string command : {"status", "run true", "allow write /"})
    CHECK_THAT(box.run("sbxctl " + command).err, mentions("this is inside the sandbox"));
}

TEST_CASE("status and doctor say when the daemon is older than its programs") {
  Sandbox box;
  box.prepare(
      "mkdir ~/bin; cp $(dirname $(realpath $(command -v sbxctl)))/sbx* ~/bin; ~/bin/sbxctl run --session "
      "app true");
  CHECK_THAT(box.ctl({"status"}).out, !mentions("older"));
  box.prepare("cd ~/bin; cp sbxd new; mv new sbxd");
  CHECK_THAT(box.ctl({"status"}).out, mentions("older than its programs"));
  CHECK_THAT(box.ctl({"doctor"}).out, mentions("older than its programs"));
}

}  // namespace
}  // namespace sbx::test
