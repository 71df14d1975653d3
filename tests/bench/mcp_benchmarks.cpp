// What an MCP server that is running adds to a command, against sbxctl.

#include <cmath>

#include "protocol/rpc/message.hpp"
#include "tests/bench/benchmark.hpp"
#include "tests/bench/rpc_child.hpp"
#include "tests/bench/timing.hpp"

namespace sbx::bench {

std::vector<Figure> mcp_call(const Stage& stage) {
  RpcChild host(stage.sbxctl({"mcp"}), stage.environment());
  host.call("initialize", {{"protocolVersion", "2025-11-25"}});
  const auto through_mcp = [&] {
    const json::object result =
        host.call("tools/call", parse_object(R"({"name": "run", "arguments": {"command": "true"}})"));
    if (Fields(result).flag("isError")) throw std::runtime_error("this failed: " + json_line(result));
  };
  const auto [direct, served] =
      compare(300, [&] { stage.run(stage.sbxctl({"run", "-c", "true"})); }, through_mcp);
  return {{"true, by sbxctl and by MCP", quantity(direct, 2, "ms"), quantity(served, 2, "ms"),
           (served < direct ? "sbxctl - " : "sbxctl + ") + quantity(std::abs(served - direct), 2, "ms"),
           "sbxctl + 2 ms", standing_of(served - direct <= 2)}};
}

}  // namespace sbx::bench
