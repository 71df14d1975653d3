// The TypeScript package against the real daemon. The assertions are in scripts/typescript.

#include <array>

#include "tests/agents/script_report.hpp"

namespace sbx::test {
namespace {

constexpr std::array scripts{"runs", "sessions", "approver", "daemon"};

void check_sources(const std::string& name) {
  Sandbox box;
  if (use_node(box)) check_script(box, "$TREE/tests/agents/scripts/typescript/" + name + ".js");
}

/// A project that has the package, the scripts and the manual's examples. It outlasts each sandbox.
std::string install_package(Sandbox& box) {
  const std::string project = stage().folder + "/project";
  box.environment["PROJECT"] = project;
  box.prepare(R"sh(set -e; mkdir "$PROJECT"; cd "$PROJECT"
    echo '{"type": "module"}' > package.json
    npm install --offline --no-audit --no-update-notifier "$("$TREE/packaging/make-npm-package" ~/dist)"
    cp "$TREE"/tests/agents/scripts/typescript/*.js .
    blocks='/^```/ { name = ""; if (/js/) name = base (++n) ".js"; next } name { print > name }'
    awk -v base=manual "$blocks" "$TREE/docs/dev/typescript.md"
    awk -v base=readme "$blocks" node_modules/sbx-client/README.md)sh");
  return project;
}

void check_examples(Sandbox& box, const std::string& project) {
  const Finished first = box.bare("node " + project + "/manual1.js");
  CHECK(first.status == 1);
  CHECK(first.out == "hello\n");
  CHECK_THAT(first.err, mentions("sbxctl allow write"));
  CHECK(read_file(project + "/readme1.js") == read_file(project + "/manual1.js"));
  CHECK_FALSE(exists(box.home + "/outside"));
  Child second = box.start_bare("node " + project + "/manual2.js > ~/screen");
  box.prepare("until grep -qs 'Allow write .*outside? ' ~/screen; do sleep 0.02; done");
  second.write_line("y");
  CHECK(second.finish().status == 0);
  CHECK(exists(box.home + "/outside"));
}

}  // namespace

TEST_CASE("TypeScript: runs and jobs", "[typescript]") { check_sources("runs"); }
TEST_CASE("TypeScript: sessions and wrong options", "[typescript]") { check_sources("sessions"); }
TEST_CASE("TypeScript: the approver and grants", "[typescript]") { check_sources("approver"); }
TEST_CASE("TypeScript: finding and losing the daemon", "[typescript]") { check_sources("daemon"); }

TEST_CASE("TypeScript: the tarball installs offline and works under Node 20 and 22", "[typescript]") {
  std::string project;
  {
    Sandbox box;
    if (!use_node(box, 20)) return;
    project = install_package(box);
    CHECK(box.bare("ls $PROJECT/node_modules").out == "sbx-client\n");
    const Json manifest(read_file(project + "/node_modules/sbx-client/package.json"));
    CHECK_THAT(box.ctl({"--version"}).out, mentions(manifest["version"].text()));
    box.prepare(R"(cd "$PROJECT"; cp manual1.js 1.ts; cp manual2.js 2.ts
      tsc --strict --noEmit --module nodenext --types node --typeRoots "$TREE/node_modules/@types" ?.ts)");
  }
  for (const int version : {20, 22}) {
    CAPTURE(version);
    Sandbox box;
    REQUIRE(use_node(box, version));
    check_examples(box, project);
  }
  for (const char* name : scripts) {
    Sandbox box;
    REQUIRE(use_node(box, 20));
    box.environment["PACKED"] = "1";
    check_script(box, project + "/" + name + ".js");
  }
}

}  // namespace sbx::test
