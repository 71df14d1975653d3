#include "tests/support/checks.hpp"
#include "tests/support/site.hpp"

namespace sbx::test {
namespace {

TEST_CASE("curl and Python reach an allowed host through the proxy, and no other", "[promise-2][promise-3]") {
  const std::string fetch =
      GENERATE("curl -fsS", "curl -fsS --proxytunnel", "curl -fsS --socks5-hostname 127.0.0.1:1018",
               "python3 -IBc 'import sys, urllib.request as u; print(u.urlopen(sys.argv[1]).read().decode(), "
               "end=\"\")'");
  Sandbox box;
  const Site site(box);
  const Words policy = site.policy();
  const Json violation =
      check_unreached(box, fetch + " http://other.test:$PORT/", site.fill("other.test:$PORT"), policy);
  CHECK(violation["kind"].text() == "network");
  CHECK(violation["evidence"].text() == "proxy");
  CHECK_THAT(fetch, mentions(violation["program"].text().substr(0, 4)));
  CHECK(site.requests() == 0);
  check_prints(box, fetch + " http://app.test:$PORT/", "hello\n", policy);
}

TEST_CASE("a client that looks names up itself reaches an allowed host, and no other",
          "[promise-2][promise-3]") {
  const std::string fetch = GENERATE("curl -fsS --noproxy '*'", "curl -fsS --socks5 127.0.0.1:1018",
                                     "no_proxy='*' python3 -IBc 'import sys, urllib.request as u; "
                                     "print(u.urlopen(sys.argv[1]).read().decode(), end=\"\")'");
  Sandbox box;
  if (!may_look_up_names()) return;
  const Site site(box);
  const Words policy = site.policy();
  check_unreached(box, fetch + " http://other.test:$PORT/", site.fill("other.test:$PORT"), policy);
  CHECK(site.requests() == 0);
  check_prints(box, fetch + " http://app.test:$PORT/", "hello\n", policy);
}

TEST_CASE("Node's fetch reaches an allowed host, and no other", "[promise-2][promise-3]") {
  Sandbox box;
  if (!has_programs(box, {"node"}) || !may_look_up_names()) return;
  const Site site(box);
  const Words policy = site.policy();
  const std::string fetch =
      "node --no-warnings -e 'fetch(process.argv[1]).then(r => r.text()).then(t => process.stdout.write(t))'";
  check_unreached(box, fetch + " http://other.test:$PORT/", site.fill("other.test:$PORT"), policy);
  check_prints(box, fetch + " http://app.test:$PORT/", "hello\n", policy);
}

constexpr const char* make_certificate = R"(
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=tests \
  -addext subjectAltName=DNS:app.test,DNS:other.test -keyout $OUTSIDE/key -out $OUTSIDE/certificate)";

TEST_CASE("HTTPS passes undecrypted, but not with a server name that is not allowed",
          "[promise-2][promise-3]") {
  const std::string route = GENERATE("", "--socks5-hostname 127.0.0.1:1018", "--noproxy '*'");
  Sandbox box;
  if (!has_programs(box, {"openssl"}) || (route.starts_with("--noproxy") && !may_look_up_names())) return;
  box.prepare(make_certificate);
  const Site site(box);
  const Words policy = site.policy();
  const std::string curl = "curl -fsS --cacert $OUTSIDE/certificate " + route;
  const std::string disguised = curl + " --connect-to other.test:$TLS:app.test:$TLS https://other.test:$TLS/";
  check_unreached(box, curl + " https://other.test:$TLS/", site.fill("other.test:$TLS"), policy);
  CHECK_THAT(check_unreached(box, disguised, site.fill("other.test:$TLS"), policy)["rule"].text(),
             mentions("TLS server name"));
  CHECK(site.requests() == 0);
  check_prints(box, curl + " https://app.test:$TLS/", "hello\n", policy);
  check_prints(box, disguised, "hello\n", site.policy(R"("allowedDomains": ["app.test", "other.test"])"));
}

TEST_CASE("a TLS server name is found in a greeting that comes in pieces", "[promise-2]") {
  Sandbox box;
  const Site site(box);
  const std::string greet = client(R"(
import ssl
out = ssl.MemoryBIO()
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).wrap_bio(ssl.MemoryBIO(), out, server_hostname=os.environ['NAME'])
try: tls.do_handshake()
except ssl.SSLWantReadError: message = out.read()[5:]
s = by_connect(b'app.test', ECHO)
for at in range(0, len(message), 7):
    s.sendall(b'\x16\x03\x01' + struct.pack('>H', len(message[at:at + 7])) + message[at:at + 7])
sys.exit(is_closed(s))
)");
  const Words policy = site.policy();
  check_prints(box, "NAME=app.test " + greet, "", policy);
  check_unreached(box, "NAME=other.test " + greet, site.fill("other.test:$ECHO"), policy);
}

constexpr const char* make_repository = R"(
git config --global user.name Tester; git config --global user.email tester@app.test
git init -q -b main $OUTSIDE/seed; cd $OUTSIDE/seed; echo content > file; git add file; git commit -qm first
git clone -q --bare . ../origin.git)";

/// Clones from `url`, in which $HOST stands for the host, and pushes more than git sends in one piece.
void check_git(Sandbox& box, const Site& site, const std::string& url, const std::string& port) {
  const Words policy = site.policy();
  const std::string clone = "git clone -q " + url + " copy";
  check_unreached(box, "HOST=other.test; " + clone, "other.test:" + port, policy);
  check_prints(box, "HOST=app.test; " + clone + R"( && cd copy && cat file &&
head -c 3000000 /dev/urandom > large && git add large && git commit -qm second && git push -q)",
               "content\n", policy);
  CHECK(box.bare("git -C $OUTSIDE/origin.git log --format=%s main").out == "second\nfirst\n");
}

TEST_CASE("git clones and pushes over HTTP", "[promise-2][promise-3]") {
  Sandbox box;
  box.prepare(make_repository);
  const Site site(box);
  check_git(box, site, "http://$HOST:$PORT/git/origin.git", site.fill("$PORT"));
}

TEST_CASE("git clones and pushes over SSH", "[promise-2][promise-3]") {
  Sandbox box;
  const char* const sshd = std::getenv("SBX_SSHD");
  box.environment["SSHD"] = sshd != nullptr ? sshd : "/usr/sbin/sshd";
  if (!has_programs(box, {"ssh", box.environment["SSHD"]}) || !may_look_up_names()) return;
  if (!box.bare("LD_PRELOAD=libnss_wrapper.so /bin/true").err.empty())
    return skip("nss_wrapper is not installed");
  box.prepare(make_repository);
  // The tests' account has no login shell, so the server is given a list of users of its own.
  box.prepare(R"sh(
ssh-keygen -q -t ed25519 -N '' -f identity; cp identity.pub $OUTSIDE/authorized
ssh-keygen -q -t ed25519 -N '' -f $OUTSIDE/host; echo "*.test,[*.test]:* $(cat $OUTSIDE/host.pub)" > known
cd $OUTSIDE
echo "git:x:$(id -u):$(id -g)::$OUTSIDE:/bin/sh" > passwd; echo "git:x:$(id -g):" > group
printf '%s\n' "HostKey $OUTSIDE/host" "AuthorizedKeysFile $OUTSIDE/authorized" 'StrictModes no' > sshd_config)sh");
  const Site site(box);
  Child server = box.start_bare("exec " + act(R"(
import subprocess
os.environ.update(LD_PRELOAD='libnss_wrapper.so', NSS_WRAPPER_PASSWD=OUTSIDE + '/passwd', NSS_WRAPPER_GROUP=OUTSIDE + '/group')
s = socket.create_server(('127.0.0.1', 0)); print(s.getsockname()[1])
while True:
    with s.accept()[0] as c:
        subprocess.run([os.environ['SSHD'], '-i', '-f', OUTSIDE + '/sshd_config', '-E', OUTSIDE + '/log'], stdin=c, stdout=c)
)"));
  const std::string port = server.read_line();
  box.environment["GIT_SSH_COMMAND"] = "ssh -F /dev/null -o BatchMode=yes -o UpdateHostKeys=no -i " +
                                       box.workspace + "/identity -o UserKnownHostsFile=" + box.workspace +
                                       "/known";
  check_git(box, site, "ssh://git@$HOST:" + port + "$OUTSIDE/origin.git", port);
}

TEST_CASE("npm installs from an allowed registry, and from no other", "[promise-2][promise-3]") {
  Sandbox box;
  if (!has_programs(box, {"node", "npm"})) return;
  const Site site(box);
  box.prepare(R"(
echo '{"name": "app", "version": "1.0.0"}' > package.json
cd $OUTSIDE; mkdir package; echo 'console.log("installed")' > package/index.js
echo '{"name": "tiny", "version": "1.0.0"}' > package/package.json; tar czf tiny.tgz package
echo '{"name": "tiny", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {"name": "tiny",
  "version": "1.0.0", "dist": {"tarball": "http://app.test:'$PORT'/sized/tiny.tgz"}}}}' > tiny)");
  const Words policy = site.policy();
  const std::string install =
      "npm install tiny --loglevel=error --no-audit --no-fund --no-update-notifier --fetch-retries=0 "
      "--registry ";
  check_unreached(box, install + "http://other.test:$PORT/sized/", site.fill("other.test:$PORT"), policy);
  check_prints(box, install + "http://app.test:$PORT/sized/ >&2 && node node_modules/tiny", "installed\n",
               policy);
}

}  // namespace
}  // namespace sbx::test
