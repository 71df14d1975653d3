#include "tests/support/checks.hpp"

namespace sbx::test {
namespace {

TEST_CASE("doctor tries real acts under each back end", "[doctor][no-tsan]") {
  Sandbox box;

  const Finished ran = box.ctl({"doctor", "--json"});
  CAPTURE(ran.out, ran.err);
  CHECK(ran.status == 0);
  const Json report = ran.json();
  CHECK(report["backend"].text() == "warden");
  REQUIRE(report["backends"].size() == 2);
  for (const Json& backend : report["backends"].items()) {
    REQUIRE(backend["trials"].size() == 12);
    for (const Json& trial : backend["trials"].items()) {
      CHECK(trial["succeeded"].flag() == trial["allowed"].flag());
      CHECK(trial["worksBare"].flag());
      CHECK(trial["seen"].flag() == (backend["name"].text() == "warden" && !trial["allowed"].flag()));
    }
  }
  const Finished shown = box.ctl({"doctor", "--backend", "bubblewrap"});
  CHECK_THAT(shown.out,
             mentions("Back end bubblewrap: works, and is used") && mentions("Weaker: code that runs later"));
}

TEST_CASE("doctor names what is wrong with sbx's files, and the remedy", "[doctor]") {
  const auto [harm, remedy] = GENERATE(table<std::string, std::string>({
      {"echo '{\"filesystem\": {\"denyReed\": []}}' > ~/.config/sbx/policy.json", "filesystem.denyRead"},
      {"echo {} > ~/.config/sbx/policy.json; chmod 666 ~/.config/sbx/policy.json", "chmod go-w"},
      {"chmod 666 $XDG_RUNTIME_DIR/sbx/admin.sock", "chmod 600"},
      {"chmod 755 $XDG_RUNTIME_DIR/sbx", "chmod 700"},
  }));
  Sandbox box;
  box.daemon();
  box.prepare("mkdir -p ~/.config/sbx; " + harm);
  const Finished ran = box.ctl({"doctor"});
  CHECK(ran.status == 1);
  CHECK_THAT(ran.out, mentions("PROBLEM") && mentions(remedy));
  box.prepare("chmod 700 $XDG_RUNTIME_DIR/sbx");
}

TEST_CASE("doctor writes a report without personal paths", "[doctor][no-tsan]") {
  Sandbox box;
  box.daemon();
  box.prepare(
      R"(mkdir -p ~/.config/sbx; echo '{"filesystem": {"denyRead": ["/srv/my plans"]}}' > ~/.config/sbx/policy.json
                 chmod 666 $XDG_RUNTIME_DIR/sbx/admin.sock)");
  const Finished ran = box.ctl({"doctor", "--report", "--json"});
  CAPTURE(ran.out, ran.err);
  CHECK_THAT(ran.out, mentions(box.root) && mentions("my plans"));
  const std::string text = read_file(box.workspace + "/" + ran.json()["report"].text());
  CHECK_THAT(text, !mentions("sbx-test-") && !mentions("plans") && mentions("chmod 600"));
  const Json report(text);
  CHECK(report["system"].text().starts_with("Linux "));
  CHECK(report["backends"][0]["trials"].size() == 12);
  REQUIRE(report["commands"].size() == 12);
  for (const Json& command : report["commands"].items()) CHECK(command["succeeded"].flag());
}

TEST_CASE("a command that starts a sandbox of its own is told why that failed", "[doctor]") {
  const std::string backend = GENERATE("warden", "bubblewrap");
  const std::string text = GENERATE("bwrap --unshare-user --ro-bind / / true", "unshare -U true");
  Sandbox box;
  CHECK(box.bare(text).status == 0);
  CHECK_THAT(box.run(text, {"--backend", backend}).err,
             mentions("tried to start a sandbox or container of its own"));
  CHECK(box.run("false", {"--backend", backend}).err.empty());
}

}  // namespace

}  // namespace sbx::test
