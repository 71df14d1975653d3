#include <cstdlib>
#include <string>

#include "policy/text.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/skip.hpp"

namespace sbx::test {
namespace {

TEST_CASE("every key and example of the installed sandbox-runtime is taken", "[import][toolchains]") {
  Sandbox box;
  const char* const given = std::getenv("SBX_NODE_TOOLS");
  const std::string tools = given == nullptr ? "" : given;
  const std::string package = tools + "/settings/node_modules/@anthropic-ai/sandbox-runtime";
  if (!exists(package)) return skip("sandbox-runtime is not installed");
  box.prepare(shell_line({tools + "/node22/bin/node", stage().tools + "/srt-samples.mjs", package, "."}));
  const Words files = split(trim(box.bare("ls *.json").out), '\n');
  CHECK(files.size() > 55);
  Words refused;
  for (const std::string& file : files) {
    const Finished imported = box.ctl({"policy", "import", file});
    CAPTURE(file, imported.err);
    if (imported.status != 0) {
      CHECK_THAT(imported.err, mentions("sbx cannot enforce this"));
      refused.push_back(file);
    } else if (file.starts_with("example")) {
      CHECK(box.ctl({"policy", "validate", file}).status == 0);
    }
  }
  CHECK(refused == Words{"key-network.filterRequest.json", "key-network.httpProxyPort.json",
                         "key-network.mitmProxy.json", "key-network.socksProxyPort.json"});
}

TEST_CASE("another tool's file as a policy runs nothing, and points to the import", "[import]") {
  Sandbox box;
  const Words options = box.policy(R"json({"sandbox": {}, "permissions": {"deny": ["Read(vault/**)"]}})json");
  const Finished refused = box.ctl(Words{"run"} + options + Words{"-c", "touch ran"});
  CHECK_THAT(refused.err, mentions("Claude Code") && mentions("sbxctl policy import"));
  CHECK_FALSE(exists(box.workspace + "/ran"));
  box.prepare("mkdir -p a/vault; echo x > a/vault/f; echo y > a/f");
  const Words imported = box.policy(box.ctl({"policy", "import", options.back()}).out);
  CHECK(box.run("cat a/f a/vault/f", imported).out == "y\n");
}

}  // namespace
}  // namespace sbx::test
