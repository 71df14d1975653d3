#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

Words with(Sandbox& box, std::string_view policy = "{}") {
  return Words{"--backend", "bubblewrap", "--session", "b"} + box.policy(policy);
}

TEST_CASE("bubblewrap refuses by name what mounts cannot hold", "[bubblewrap][promise-1]") {
  const auto [rule, name] =
      GENERATE(table<std::string, std::string>({{R"("denyDelete": ["data"])", "denyDelete"},
                                                {R"("denyWrite": ["**/*.pem"])", "*.pem"},
                                                {R"("denyRead": ["~/later"])", "later"},
                                                {R"("denyWrite": [".envrc"])", ".envrc"},
                                                {R"("denyWrite": ["link"])", "link"},
                                                {R"("allowWrite": ["~/later"])", "later"},
                                                {R"("allowWrite": ["~/a*"])", "a*"},
                                                {R"("denyRead": ["/proc/cpuinfo"])", "cpuinfo"}}));
  Sandbox box;
  box.prepare("mkdir data; ln -s data link");
  const Words policy = box.policy(R"({"filesystem": {)" + rule + "}}");
  const Words backend{"--backend", "bubblewrap"};
  const Finished ran = box.run("touch ran", backend + policy);
  CHECK(ran.status == 125);
  CHECK_THAT(ran.err, mentions("cannot enforce") && mentions(name));
  CHECK_FALSE(exists(box.workspace + "/ran"));
  CHECK(box.ctl(Words{"policy", "validate"} + backend + policy).status == 1);
  CHECK_THAT(box.ctl(Words{"policy", "show"} + backend + policy).out,
             mentions("nothing runs") && mentions("weaker under bubblewrap"));
  CHECK(box.run("touch ran", policy).status == 0);
}

TEST_CASE("bubblewrap takes the rules that hold without a mount", "[bubblewrap]") {
  Sandbox box;
  box.prepare("mkdir data");
  const Words options = with(
      box,
      R"({"filesystem": {"denyWrite": ["data/**", "~/later", "$OUTSIDE/**/*.pem"], "denyDelete": ["$OUTSIDE"], "allowRead": ["~/none"]}})");
  CHECK(box.run("touch fine && ! touch data/f && ! touch ~/later", options).status == 0);
}

TEST_CASE("bubblewrap refuses undo, and a grant or a denial that it could not hold",
          "[bubblewrap][promise-1]") {
  Sandbox box;
  CHECK_THAT(
      box.run("true", Words{"--backend", "bubblewrap"} + box.policy(R"({"undo": {"enabled": true}})")).err,
      mentions("undo.enabled"));
  const Words options = with(box);
  const Finished ran = box.run("mkdir ~/new", options);
  CHECK_FALSE(ran.result.has("undo"));
  CHECK_THAT(ran.err, mentions("must create " + box.home + "/new first"));
  CHECK(box.ctl({"allow", "write", box.home + "/new", "--session", "b"}).status == 1);
  CHECK(box.ctl({"deny", "read", "later", "--session", "b"}).status == 1);
  box.prepare("mkdir ~/new later");
  CHECK(box.ctl({"allow", "write", box.home + "/new", "--session", "b"}).status == 0);
  CHECK(box.ctl({"deny", "read", "later", "--session", "b"}).status == 0);
  CHECK(box.run("touch ~/new/f && ! ls later", options).status == 0);
}

TEST_CASE("under bubblewrap a protected path's parents stay, and files move past them",
          "[bubblewrap][promise-2][promise-3]") {
  Sandbox box;
  box.prepare("mkdir -p a/b; touch a/b/kept f");
  const Words options = with(box, R"({"filesystem": {"denyWrite": ["a/b/kept"]}})");
  CHECK(box.run(act("os.rename('a', 'x')") + ";" + act("os.rename('a/b', 'a/x')") + ";" +
                    act("os.rename('f', 'a/b/f'); os.link('a/b/f', '.git/f')"),
                options)
            .out == "EBUSY\nEBUSY\nok\n");
}

TEST_CASE("under bubblewrap, closing a folder in one run opens nothing in the next",
          "[bubblewrap][promise-2]") {
  const auto [closing, attempt] = GENERATE(table<std::string, std::string>(
      {{"chmod 0 .git", "chmod 755 .git; echo >> .git/config"},
       {"chmod 300 .git/modules", "echo >> .git/modules/logs/m/config"},
       {"touch .git/modules/HEAD", "echo >> .git/modules/logs/m/config"},
       {"chmod 0 sockets",
        "chmod 755 sockets; test $(" + act("socket.socket(AF_UNIX).connect('sockets/s')") + ") = ok"}}));
  Sandbox box;
  box.prepare("mkdir -p sockets .git/modules/logs/m; touch .git/modules/logs/m/config");
  Child server =
      box.start_bare("exec " + act("s = socket.socket(AF_UNIX); s.bind(os.path.abspath('sockets/s')); "
                                   "s.listen(); print('up'); hold()"));
  REQUIRE(server.read_line() == "up");
  const Words options = with(box);
  CHECK(box.run(closing, options).status == 0);
  CHECK(box.run(attempt, options).status != 0);
  CHECK(box.bare(attempt).status == 0);
}

TEST_CASE("bubblewrap hides what has appeared since the last run", "[bubblewrap][promise-2]") {
  Sandbox box;
  const Words options = with(box);
  CHECK(box.run("true", options).status == 0);
  box.prepare("echo secret > ~/.netrc");
  CHECK(box.run("cat ~/.netrc", options).out.empty());
  box.prepare("echo newer > ~/next; mv ~/next ~/.netrc");
  CHECK(box.run("cat ~/.netrc", options).out.empty());
  CHECK(box.bare("cat ~/.netrc").out == "newer\n");
}

TEST_CASE("bubblewrap hides a host's socket however it was named", "[bubblewrap][promise-2]") {
  const std::string binding = GENERATE("s.bind('a b\\nc')", "s.bind(OUTSIDE + '/a b\\nc')",
                                       "s.bind(OUTSIDE + '/first'); os.rename('first', 'a b\\nc')");
  Sandbox box;
  Child server = box.start_bare("exec " + act("os.chdir(OUTSIDE); s = socket.socket(AF_UNIX); " + binding +
                                              "; s.listen(); print('up'); hold()"));
  REQUIRE(server.read_line() == "up");
  const std::string connect = act("socket.socket(AF_UNIX).connect(OUTSIDE + '/a b\\nc')");
  CHECK(box.run(connect, with(box)).out == "EACCES\n");
  CHECK(box.run(connect, Words{"--backend", "bubblewrap"} +
                             box.policy(R"({"network": {"allowUnixSockets": ["$OUTSIDE"]}})"))
            .out == "ok\n");
}

TEST_CASE("under bubblewrap a run ends when a denied file is replaced from outside",
          "[bubblewrap][promise-1]") {
  Sandbox box;
  box.prepare("touch .env");
  Child run = box.start_run("echo up; sleep 600", with(box, R"({"filesystem": {"denyRead": [".env"]}})"));
  REQUIRE(run.read_line() == "up");
  box.prepare("mv .env .env.old; touch .env");
  const Finished ran = run.finish();
  CHECK(ran.status == 137);
  CHECK_THAT(ran.err, mentions("/.env was replaced"));
}

TEST_CASE("bubblewrap names guarded code that a run has made, and guards it from then on", "[bubblewrap]") {
  Sandbox box;
  const Words options = with(box);
  CHECK_THAT(box.run("echo x > .envrc", options).err,
             mentions("appeared during the run: " + box.workspace + "/.envrc"));
  CHECK(box.run("echo y > .envrc", options).status == 1);
}

TEST_CASE("under bubblewrap tools get the sandbox's own cache", "[bubblewrap][promise-7]") {
  Sandbox box;
  CHECK(box.run(R"(mkdir "$XDG_CACHE_HOME/tool")", with(box)).status == 0);
  CHECK(exists(box.home + "/.cache/sbx/tool"));
}

TEST_CASE("under bubblewrap the first process of the sandbox is out of reach", "[bubblewrap][promise-2]") {
  Sandbox box;
  const Finished ran =
      box.run("kill -KILL 1; kill -STOP 1; " + act("os.listdir('/proc/1/fd')") + ";" +
                  act("os.chmod('/dev/sbx-bubblewrap', 0)") + ";" + act("open('/dev/new', 'w')") + ";" +
                  act("socket.socket(40, SOCK_STREAM)") + "; ls /proc/self/fd",
              with(box));
  CHECK(ran.out == "EACCES\nEROFS\nEROFS\nEAFNOSUPPORT\n0\n1\n2\n3\n");
  CHECK(ran.outcome() == "exited");
}

TEST_CASE("bubblewrap makes as many mounts as sbx lets it", "[.long][bubblewrap][stated-limits]") {
  Sandbox box;
  box.prepare("touch key{1..1500}");
  const auto hiding = [&](int count) {
    std::string list = R"("key1")";
    for (int key = 2; key <= count; ++key) list += R"(,"key)" + std::to_string(key) + '"';
    // Another session's temporary directory would take a mount too.
    box.ctl({"session", "close", "b"});
    return box.run("cat key1 || echo hidden", with(box, R"({"filesystem": {"denyRead": [)" + list + "]}}"));
  };
  // The profile has some mounts of its own.
  int keys = 1500;
  Finished ran = hiding(keys);
  while (ran.err.find("more than 1,500 mounts") != std::string::npos) ran = hiding(--keys);
  CAPTURE(ran.err);
  CHECK(keys < 1500);
  CHECK(keys > 1450);
  CHECK(ran.out == "hidden\n");
}

}  // namespace

}  // namespace sbx::test
