// `sbxctl mcp` under the official SDKs' clients. The assertions are in scripts/mcp-scenes.js.

#include "tests/agents/node_tools.hpp"

namespace sbx::test {
namespace {

void play(const std::string& scene) {
  const std::string sdk = GENERATE("sdk-2025", "client-2025", "client-2026");
  Sandbox box;
  if (!use_node(box)) return;
  const Finished played = box.bare(R"(node "$TREE/tests/agents/scripts/mcp-scenes.js" )" + sdk + " " + scene);
  INFO(sdk << ": " << played.err);
  CHECK(played.out == "passed\n");
  CHECK(played.status == 0);
}

}  // namespace

TEST_CASE("MCP: a run gives shaped output and its result, and its directory widens nothing") {
  play("commands");
}
TEST_CASE("MCP: a refusal reaches the model, which asks the user and completes its work") { play("asking"); }
TEST_CASE("MCP: calls go on side by side, report progress and can be cancelled") { play("progress"); }
TEST_CASE("MCP: jobs are started, read, awaited and stopped") { play("jobs"); }
TEST_CASE("MCP: a job's long output comes in pages of whole characters") { play("pages"); }
TEST_CASE("MCP: a run's changes are listed") { play("changes"); }
TEST_CASE("MCP: another session's run is as unknown as one that never was") { play("strangers"); }
TEST_CASE("MCP: tools and fields follow the policy") { play("offers"); }
TEST_CASE("MCP: the daemon's death fails the calls, and the next one recovers") { play("crash"); }

TEST_CASE("MCP: any server is confined by sbxctl run") {
  Sandbox box;
  if (!use_node(box)) return;
  const Finished played = box.bare(R"(node "$TREE/tests/agents/scripts/mcp-confined.js")");
  INFO(played.err);
  CHECK(played.out == "passed\n");
}

}  // namespace sbx::test
