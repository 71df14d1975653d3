// What a command costs through the TypeScript client, against sbxctl.

#include <unistd.h>

#include <cmath>
#include <map>

#include "platform/posix/files.hpp"
#include "platform/posix/process.hpp"
#include "policy/path.hpp"
#include "tests/bench/benchmark.hpp"
#include "tests/bench/timing.hpp"

namespace sbx::bench {
namespace {

/// Answers each byte of its input once a command has run, so the times include that exchange.
constexpr const char* driver = R"(
  const { Client } = await import(process.argv[1]);
  const session = new Client({ daemon: false }).session();
  for await (const _ of process.stdin) {
    const { exitCode } = await session.run({ argv: ["true"] });
    process.stdout.write(exitCode === 0 ? "y" : "n");
  })";

/// The sources are compiled in, since the benchmark's user may not be able to read the tree.
void write_package(const std::string& folder) {
  const std::map<std::string, std::string> files{
#include "typescript_client.inc"
  };
  for (const auto& [name, text] : files) write_file(child_path(folder, name), text);
  write_file(folder + "/package.json", R"({"type": "module"})");
}

}  // namespace

std::vector<Figure> typescript(const Stage& stage) {
  const std::string node = node_program();
  if (::access(node.c_str(), X_OK) != 0) return {{"not measured: no Node 22", "", "", ""}};
  const std::string package = stage.home() + "/client";
  write_package(package);
  Pipe asked = make_pipe();
  Pipe answered = make_pipe();
  const pid_t child = spawn({node, "--input-type=module", "-e", driver, package + "/src/index.ts"},
                            stage.environment(), {asked.read.get(), answered.write.get(), STDERR_FILENO});
  answered.write.close();
  const auto through_node = [&] {
    write_all(asked.write.get(), "r");
    if (char answer = 0; ::read(answered.read.get(), &answer, 1) != 1 || answer != 'y')
      throw std::runtime_error("a command through the TypeScript client failed");
  };
  const auto [sbxctl, client] = compare(300, [&] { stage.run(stage.confined({"true"})); }, through_node);
  asked.write.close();
  wait_for(child);
  const double more = client - sbxctl;
  return {{"true, against sbxctl run", quantity(sbxctl, 2, "ms"), quantity(client, 2, "ms"),
           (more < 0 ? "sbxctl - " : "sbxctl + ") + quantity(std::abs(more), 2, "ms"), "sbxctl + 2 ms",
           standing_of(more <= 2)}};
}

}  // namespace sbx::bench
