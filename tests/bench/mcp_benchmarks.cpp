// What an MCP server that is running adds to a command, against sbxctl.

#include <array>

#include "platform/posix/files.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "protocol/line_buffer.hpp"
#include "protocol/message.hpp"
#include "tests/bench/benchmark.hpp"
#include "tests/bench/timing.hpp"

namespace sbx::bench {
namespace {

class Host {
 public:
  explicit Host(const Stage& stage)
      : server_(spawn(stage.sbxctl({"mcp"}), stage.environment(),
                      {input_.read.get(), output_.write.get(), STDERR_FILENO})) {
    input_.read.close();
    output_.write.close();
  }

  json::object call(std::string_view method, std::string_view params) {
    write_all(input_.write.get(), request_line(++id_, method, parse_object(params)));
    for (;; fill()) {
      while (const auto line = lines_.next()) {
        json::object message = parse_object(*line);
        if (message["id"] == id_) return Fields(message).object("result").raw();
      }
    }
  }

  void finish() {
    input_.write.close();
    wait_for(server_);
  }

 private:
  void fill() {
    std::array<char, 16384> chunk;
    const ssize_t size = check(::read(output_.read.get(), chunk.data(), chunk.size()), "read");
    if (size == 0) throw std::runtime_error("sbxctl mcp has ended");
    lines_.append({chunk.data(), static_cast<std::size_t>(size)});
  }

  Pipe input_ = make_pipe();
  Pipe output_ = make_pipe();
  pid_t server_;
  LineBuffer lines_{max_reply_bytes};
  std::int64_t id_ = 0;
};

}  // namespace

std::vector<Figure> mcp_call(const Stage& stage) {
  Host host(stage);
  host.call("initialize", R"({"protocolVersion": "2025-11-25"})");
  const auto through_mcp = [&] {
    const json::object result =
        host.call("tools/call", R"({"name": "run", "arguments": {"command": "true"}})");
    if (Fields(result).flag("isError")) throw std::runtime_error("this failed: " + json_line(result));
  };
  const auto [direct, served] =
      compare(300, [&] { stage.run(stage.sbxctl({"run", "-c", "true"})); }, through_mcp);
  host.finish();
  return {{"true, by sbxctl and by MCP", quantity(direct, 2, "ms"), quantity(served, 2, "ms"),
           "sbxctl + " + quantity(served - direct, 2, "ms"), "sbxctl + 2 ms",
           standing_of(served - direct <= 2)}};
}

}  // namespace sbx::bench
