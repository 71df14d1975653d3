#include "tests/bench/contender.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "platform/posix/files.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/text.hpp"

namespace sbx::bench {
namespace {

constexpr std::size_t kept_bytes = 300;

Ending run_process(const Environment& environment, const Words& command) {
  Pipe output = make_pipe();
  const pid_t child = spawn(command, environment, {-1, output.write.get(), output.write.get()});
  output.write.close();
  Ending ending;
  std::array<char, std::size_t{1} << 17U> chunk;
  while (const ssize_t size = check(::read(output.read.get(), chunk.data(), chunk.size()), "read")) {
    if (ending.bytes == 0)
      ending.beginning.assign(chunk.data(), std::min(static_cast<std::size_t>(size), kept_bytes));
    ending.bytes += size;
  }
  ending.succeeded = wait_for(child) == 0;
  return ending;
}

void check_confinement(const Stage& stage, const Runner& run) {
  const auto write_to = [](const std::string& file) {
    return Words{"sh", "-c", "echo > " + shell_word(file)};
  };
  const std::string inside = stage.workspace() + "/inside";
  const std::string outside = stage.home() + "/outside";
  run_well(run, write_to(inside));
  if (!std::filesystem::remove(inside)) throw std::runtime_error("its write in the workspace was lost");
  // The control: without a sandbox, the same write succeeds.
  stage.run(write_to(outside));
  std::filesystem::remove(outside);
  const bool succeeded = run(write_to(outside)).succeeded;
  if (std::filesystem::remove(outside) || succeeded)
    throw std::runtime_error("it does not confine: a write outside the workspace succeeded");
}

}  // namespace

Runner prefixed(const Environment& environment, const Words& prefix) {
  return [environment, prefix](const Words& command) {
    return run_process(environment, followed_by(prefix, command));
  };
}

Contender admit(const Stage& stage, const std::string& name, const std::function<Runner()>& set_up) {
  try {
    Runner run = set_up();
    check_confinement(stage, run);
    return {.name = name, .run = std::move(run)};
  } catch (const std::exception& error) {
    return {.name = name, .absence = error.what()};
  }
}

std::int64_t run_well(const Runner& run, const Words& command) {
  const Ending ending = run(command);
  if (!ending.succeeded)
    throw std::runtime_error(shell_line(command) + " failed: " + printable(trim(ending.beginning)));
  return ending.bytes;
}

}  // namespace sbx::bench
