#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

TEST_CASE("credentials cannot be read, by any road", "[promise-2]") {
  const std::string call = GENERATE(
      from_range(Words{"open(key)", "open(HOME + '/.vault-token')", "os.listdir(HOME + '/.aws')",
                       "open('link')", "os.link(key, 'hard')", "os.rename(HOME + '/.ssh', 'taken')",
                       "open(HOME + '/dotfiles/pgpass')", "open(HOME + '/.gnupg/key')"} +
                 on_linux({"openat2(key, O_RDONLY)", "open('/proc/self/fd/%d' % os.open(key, O_PATH))",
                           "open('/proc/self/root' + key)",
                           "os.open('id', O_RDONLY, dir_fd=os.open(HOME + '/.ssh', O_PATH))"})));
  Sandbox box;
  box.prepare(R"(ln -s ~/.ssh/id link; cd; mkdir .ssh .aws .gnupg dotfiles
                 touch .ssh/id .vault-token .gnupg/key dotfiles/pgpass; ln -s dotfiles/pgpass .pgpass)");
  check_refused(box, "key = HOME + '/.ssh/id'; " + call);
}

TEST_CASE("what lies beside a credential stays readable", "[promise-3]") {
  Sandbox box;
  box.prepare("cd; mkdir .ssh; touch .ssh/{id,id.pub,config,known_hosts} notes");
  check_allowed(box,
                "os.chdir(HOME); os.listdir(); [open(f) for f in "
                "('notes', '.ssh/id.pub', '.ssh/config', '.ssh/known_hosts')]");
}

TEST_CASE("a credential yields only to a rule that names it", "[promise-2][promise-5]") {
  Sandbox box;
  box.prepare("mkdir ~/.ssh; touch ~/.ssh/id");
  const std::string read = "open(HOME + '/.ssh/id')";
  check_refused(box, read, "EACCES", box.policy(R"({"filesystem": {"allowWrite": ["~"]}})"));
  const Words pattern = box.policy(R"({"filesystem": {"allowWrite": ["~"], "allowRead": ["~/.ssh/*"]}})");
  if (!is_refused_by_mounts(box, pattern, ".ssh/*")) check_refused(box, read, "EACCES", pattern);
  check_allowed(box, read, box.policy(R"({"filesystem": {"allowRead": ["~/.ssh/id"]}})"));
}

TEST_CASE("variables that hold secrets are redacted unless the policy names them", "[promise-8]") {
  Sandbox box;
  box.environment["DEPLOY_TOKEN"] = "hidden-value";
  box.environment["COLOUR"] = "green";
  const Finished ran = box.run("echo $COLOUR $DEPLOY_TOKEN; false");
  CHECK_THAT(ran.out, Catch::Matchers::Matches("green [a-z]{6}-[a-z]{5}\n") && !mentions("hidden-value"));
  CHECK_THAT(ran.err, mentions("DEPLOY_TOKEN") && !mentions("hidden-value"));
  CHECK(box.run("echo $DEPLOY_TOKEN", box.policy(R"({"env": {"allow": ["DEPLOY_TOKEN"]}})")).out ==
        "hidden-value\n");
}

TEST_CASE("a hidden path fails a write, and does not swallow it", "[promise-2][promise-4]") {
  const std::string call = GENERATE("open('hidden/new', 'w')", "os.mkdir('hidden/new')",
                                    "open('hidden/old', 'a')", "open('secret', 'w')", "os.unlink('secret')",
                                    "os.rename('own', 'secret')", "os.rename('hidden', 'moved')",
                                    "os.chmod('hidden', 0o700)", "open('secret')", "os.listdir('hidden')");
  Sandbox box;
  box.prepare("mkdir hidden; touch hidden/old secret own");
  check_refused(
      box, call, "EACCES",
      box.policy(R"({"filesystem": {"denyRead": ["hidden", "secret"], "denyWrite": ["hidden", "secret"]}})"));
}

TEST_CASE("code that runs later cannot be changed, moved or put in place", "[promise-2]") {
  const std::string call = GENERATE(from_range(
      Words{"open('.git/hooks/pre-commit', 'w')", "open('.git/config', 'a')", "os.unlink('.git/config')",
            "os.rename('.git/hooks', '.git/old')", "os.rename('.git', 'old')",
            "os.link('.git/config', 'hard')", "open('nested/.git/config', 'a')",
            "os.rename('nested', 'moved')"} +
      on_linux({"exchange('folder', '.git')"}) +
      unless_mounts({"os.rename('own', '.envrc')", "os.symlink('own', '.mcp.json')",
                     "os.link('own', '.mcp.json')", "os.rename('folder', '.vscode')", "os.mkdir('.sbx')"})));
  Sandbox box;
  box.prepare("mkdir .git/hooks folder; touch own folder/x; git init -q --template= nested");
  check_refused(box, call);
}

TEST_CASE("the settings of editors and agents that exist stay as they are", "[promise-2]") {
  const std::string call =
      GENERATE("open('.envrc', 'a')", "os.rename('own', '.mcp.json')", "os.unlink('.envrc')",
               "open('.vscode/start.sh', 'w')", "os.rename('.vscode', 'old')");
  Sandbox box;
  box.prepare("mkdir .vscode; touch own .envrc .mcp.json");
  check_refused(box, call);
}

TEST_CASE("a protected path stays under its rule when its parents move", "[promise-2]") {
  const std::string call = GENERATE(
      from_range(Words{"os.rename('a/b/kept', 'out')", "os.rename('a/b', 'a/c')", "os.rename('a', 'c')"} +
                 on_linux({"exchange('staged', 'a')"})));
  Sandbox box;
  box.prepare("mkdir -p a/b staged; touch a/b/kept staged/kept");
  const Words options = box.policy(R"({"filesystem": {"denyWrite": ["a/b/kept"]}})");
  check_allowed(box, "open('a/b/other', 'w'); os.rename('a/b/other', 'a/other')", options);
  check_refused(box, call, "EACCES", options);
}

TEST_CASE("a protected path that is missing cannot be put in place", "[promise-1][promise-2]") {
  const std::string call = GENERATE("os.rename('staged', 'missing')", "os.symlink('staged', 'missing')");
  Sandbox box;
  box.prepare("mkdir staged; touch staged/kept");
  const Words options = box.policy(R"({"filesystem": {"denyWrite": ["missing/kept"]}})");
  if (!is_refused_by_mounts(box, options, "missing/kept")) check_refused(box, call, "EACCES", options);
}

TEST_CASE("a rule on a link holds for the link itself", "[promise-1][promise-2]") {
  Sandbox box;
  box.prepare("touch target; ln -s target guarded");
  const Words options = box.policy(R"({"filesystem": {"denyWrite": ["guarded"]}})");
  if (!is_refused_by_mounts(box, options, "guarded"))
    check_refused(box, "os.unlink('guarded')", "EACCES", options);
}

TEST_CASE("a run leaves no placeholder, and shows none", "[promise-6]") {
  Sandbox box;
  box.prepare("mkdir .git/hooks; mkdir -p ~/.cache");
  const std::string look = "ls -A . .git";
  const std::string before = box.bare(look).out;
  Child command = box.start_run("echo ready; read; " + look);
  REQUIRE(command.read_line() == "ready");
  CHECK(box.bare(look).out == before);
  CHECK(command.finish("\n").out == before);
  CHECK(box.ctl({"shutdown"}).status == 0);
  CHECK(box.bare(look).out == before);
  CHECK(box.bare("ls -A ~ | grep -vx -e .cache -e .local").out.empty());
}

TEST_CASE("names that are protected at the workspace's root are free below it", "[promise-3]") {
  Sandbox box;
  check_allowed(box, "os.makedirs('node_modules/x/.vscode'); open('node_modules/x/.envrc', 'w')");
}

TEST_CASE("a pattern holds at any depth", "[promise-2]") {
  const std::string call =
      GENERATE(from_range(Words{"open(deep + '/.env')", "open(deep + '/new.pem', 'w')", "open('link')",
                                "os.rename(deep + '/.env', 'plain')", "os.link(deep + '/.env', 'plain')",
                                "os.rename('d', HOME + '/.cache/d')"} +
                          on_linux({"openat2(deep + '/.env', O_RDONLY)"})));
  Sandbox box;
  box.prepare(
      "deep=$(printf 'd/%.0s' {1..40}); mkdir -p $deep ~/.cache; touch $deep/{.env,open}; ln -s $deep/.env "
      "link");
  const Words options = box.policy(R"({"filesystem": {"denyRead": ["**/.env"], "denyWrite": ["**/*.pem"]}})");
  if (is_refused_by_mounts(box, options, "**/")) return;
  const std::string deep = "deep = 'd/' * 40; ";
  check_allowed(box, deep + "open(deep + 'open'); os.listdir(deep)", options);
  check_refused(box, deep + call, "EACCES", options);
}

TEST_CASE("a thread that rewrites the path during the call reads no denied file", "[promise-2]") {
  // The wall holds the first file. The second lies in a writable tree, where only the gate can.
  const bool in_workspace = GENERATE(false, true);
  Sandbox box;
  box.prepare("echo secret | tee .env > ~/.vault-token; echo plain | tee .txt > ~/public-notes");
  const std::string names =
      in_workspace ? "b'.txt', b'.env'" : "b'../home/public-notes', b'../home/.vault-token'";
  const Words options = in_workspace ? box.policy(R"({"filesystem": {"denyRead": ["**/.env"]}})") : Words{};
  if (in_workspace && is_refused_by_mounts(box, options, "**/.env")) return;
  const Finished ran = box.run(act("names = " + names + R"(
import threading
path = ctypes.create_string_buffer(names[0])
def flip():
    while True:
        for name in names: ctypes.memmove(path, name, len(name))
threading.Thread(target=flip, daemon=True).start()
sys.setswitchinterval(1e-5)
seen, opened, refused = set(), 0, 0
while min(opened, refused) < 200:
    fd = libc.open(path, O_RDONLY)
    opened, refused = opened + (fd >= 0), refused + (fd < 0)
    if fd >= 0: seen.add(os.read(fd, 5)); os.close(fd)
print(seen)
)"),
                               options);
  CHECK(ran.out == "{b'plain'}\nok\n");
}

TEST_CASE("sbx's own files are locked, whatever the policy allows", "[promise-2][promise-5]") {
  const std::string call = GENERATE(
      "open(HOME + '/.config/sbx/policy.json', 'a')", "os.rename(HOME + '/.config', HOME + '/moved')",
      "open(HOME + '/.local/state/sbx/sbxd.log')", "open(HOME + '/.local/state/sbx/new', 'w')",
      "open('../run/sbx/new', 'w')", "os.chmod('../run/sbx', 0o700)",
      "os.chmod('../../bin/sbx-warden', 0o755)", "os.link('../../bin/sbxd', 'hard')",
      "socket.socket(AF_UNIX).connect('../run/sbx/broker.sock')",
      "socket.socket(AF_UNIX).connect('../run/sbx/admin.sock')");
  Sandbox box;
  write_file(box.home + "/.config/sbx/policy.json", "{}");
  const Words options = box.policy(R"({"filesystem": {"allowWrite": ["~", "~/.config/sbx/policy.json",
      "~/.local/state/sbx", "../run/sbx", "../../bin", "../../bin/sbx-warden"]}})");
  check_allowed(box, "open(HOME + '/ordinary', 'w')", options);
  check_refused(box, call, "EACCES", options);
}

TEST_CASE("a confined sbxctl cannot use the daemon", "[promise-2][promise-5]") {
  Sandbox box;
  const pid_t daemon = box.daemon();
  const Finished ran =
      box.run(R"(sbxctl shutdown --force; sbxctl run --workspace "$OUTSIDE" -c 'touch "$OUTSIDE/new"')");
  CHECK(ran.status == 125);
  CHECK(ran.verdict() != "clean");
  CHECK_FALSE(exists(box.outside + "/new"));
  CHECK(box.daemon() == daemon);
}

TEST_CASE("a credential that becomes a link after the session opened stays unreadable", "[promise-2]") {
  const std::string path = GENERATE(".vault-token", "dotfiles/token");
  Sandbox box;
  const Words session{"--session", "app"};
  box.prepare("mkdir ~/dotfiles; touch ~/dotfiles/token");
  check_allowed(box, "open(HOME + '/dotfiles/token')", session);
  box.prepare("ln -s dotfiles/token ~/.vault-token");
  check_refused(box, "open(HOME + '/" + path + "')", "EACCES", session);
}

TEST_CASE("a workspace inside a folder of keys opens none of them", "[promise-2]") {
  const std::string call = GENERATE("open(keys + '/key')", "os.listdir(keys)", "open(keys + '/new', 'w')");
  Sandbox box;
  box.prepare("mkdir -p ~/.gnupg/private; touch ~/.gnupg/private/key");
  box.directory = box.home + "/.gnupg/private";
  if (is_refused_by_mounts(box, {}, box.directory)) return;
  check_refused(box, "keys = HOME + '/.gnupg/private'; " + call);
}

TEST_CASE("the .git file of a deep submodule is guarded", "[promise-2]") {
  const std::string call = GENERATE("open('a/b/c/d/lib/.git', 'a')", "os.unlink('a/b/c/d/lib/.git')");
  Sandbox box;
  box.prepare(R"(git init -q --template= ../lib
                 git -C ../lib -c user.name=u -c user.email=u@example.org commit -q --allow-empty -m first
                 git -c protocol.file.allow=always submodule -q add "$PWD/../lib" a/b/c/d/lib)");
  check_allowed(box, "open('a/b/c/d/lib/source', 'w')");
  check_refused(box, call);
}

}  // namespace
}  // namespace sbx::test
