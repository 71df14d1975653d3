// `sbxctl init`, with stand-ins for the package managers.

#include "tests/support/checks.hpp"
#include "tests/support/terminal.hpp"

namespace sbx::test {
namespace {

/// PATH has none of this machine's own package managers.
struct NewUser : Sandbox {
  NewUser() {
    prepare(
        "mkdir $OUTSIDE/bin; for name in sh bash chmod sleep env setsid python3; do ln -s \"$(command -v "
        "$name)\" $OUTSIDE/bin; done");
    environment["PATH"] = stage().programs + ":" + stage().tools + ":" + outside + "/bin";
    install(outside + "/bin/npm", "echo https://me:hunter2@npm.test/");
  }

  void install(const std::string& path, const std::string& script) {
    write_file(path, "#!/bin/sh\n" + script + "\n");
    prepare("chmod +x " + path);
  }
  bool allows(const std::string& host) { return ctl({"check", "host", host}).status == 0; }

  const std::string file = home + "/.config/sbx/policy.json";
};

}  // namespace

TEST_CASE_METHOD(NewUser, "init allows no host unasked and writes the schema beside the policy", "[init]") {
  REQUIRE(ctl({"init"}).status == 0);
  CHECK_THAT(read_file(file),
             mentions("// \"npm.test\"") && !mentions("hunter2") && mentions("./policy.schema.json"));
  CHECK(Json(read_file(home + "/.config/sbx/policy.schema.json")).has("properties"));
  CHECK(ctl({"policy", "validate"}).status == 0);
  CHECK_FALSE(allows("npm.test:443"));
}

TEST_CASE_METHOD(NewUser, "init --yes allows what the tools and their settings name", "[init]") {
  install(outside + "/bin/go", "echo https://go.test:8443,direct");
  install(outside + "/bin/mvn", "exit 1");
  install(outside + "/bin/gem", "echo broken >&2; exit 1");
  write_file(home + "/.m2/settings.xml",
             "<!--\n<url>https://sample.test</url>\n-->\n<url>https://mvn.test/all</url>\n");
  const Finished done = ctl({"init", "--yes", "--json"});
  CHECK(done.json()["toolchains"].size() == 4);
  CHECK_THAT(done.out + done.err, !mentions("hunter2") && !mentions("sample.test"));
  for (const char* host : {"npm.test:443", "go.test:8443", "mvn.test:443"}) CHECK(allows(host));
  CHECK_FALSE(allows("go.test:443"));
}

TEST_CASE_METHOD(NewUser, "init asks about each package manager on a terminal", "[init]") {
  install(outside + "/bin/go", "echo https://go.test");
  Terminal terminal;
  Child init = terminal.start(*this, "sbxctl init");
  terminal.read_until("go.test for go? [y/N]");
  terminal.type("y\n");
  terminal.read_until("npm.test for npm? [y/N]");
  terminal.type("\n");
  REQUIRE(init.finish().status == 0);
  CHECK_FALSE(allows("npm.test:443"));
  CHECK(allows("go.test:443"));
}

TEST_CASE_METHOD(NewUser, "init replaces a policy only with --force and keeps every copy", "[init]") {
  write_file(file, "{} // mine");
  CHECK(ctl({"init", "--yes"}).status == 1);
  CHECK_THAT(ctl({"init", "--print", "--force"}).out, mentions("npm.test"));
  CHECK(read_file(file) == "{} // mine");
  CHECK_FALSE(exists(file + ".bak"));
  CHECK(ctl({"init", "--force"}).status == 0);
  CHECK(ctl({"init", "--force"}).status == 0);
  CHECK(read_file(file + ".bak") == "{} // mine");
  CHECK(read_file(file + ".bak2") == read_file(file));
}

TEST_CASE_METHOD(NewUser, "init neither runs nor reads anything of the project", "[init]") {
  install(workspace + "/tools/npm", "echo https://project.test");
  install(outside + "/bin/yarn", "test -e .git && echo https://project.test || echo https://yarn.test");
  environment["PATH"] = "tools:" + workspace + "/tools:" + environment["PATH"];
  CHECK_THAT(ctl({"init", "--print"}).out,
             mentions("npm.test") && mentions("yarn.test") && !mentions("project.test"));
}

TEST_CASE_METHOD(NewUser, "init gives up on a package manager that hangs", "[init]") {
  install(outside + "/bin/pnpm", "printf https://half; exec sleep 600");
  install(outside + "/bin/go", "echo https://go.test");
  CHECK_THAT(ctl({"init", "--print"}).out, mentions("pnpm named no registry") && mentions("go.test"));
}

}  // namespace sbx::test
