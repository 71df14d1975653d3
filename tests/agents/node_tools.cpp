#include "tests/agents/node_tools.hpp"

#include "platform/posix/process.hpp"

namespace sbx::test {

bool use_node(Sandbox& box, int version) {
  std::string tools = variable(current_environment(), "SBX_NODE_TOOLS");
  if (tools.empty()) tools = "/var/cache/sbx-node-tools";
  if (!exists(tools + "/installed")) {
    skip("Node and its packages are missing; install micromamba, and run ./dev test");
    return false;
  }
  std::string& path = box.environment["PATH"];
  path = tools + "/node" + std::to_string(version) + "/bin:" + tools + "/node_modules/.bin:" + path;
  box.environment["TREE"] = stage().tools + "/tree";
  box.environment["NODE_TOOLS"] = tools;
  box.prepare(R"(ln -sfn "$NODE_TOOLS/node_modules" "$TREE/node_modules")");
  return true;
}

}  // namespace sbx::test
