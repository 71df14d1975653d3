// What the daemon and the client hold, idle and while output passes through them.

#include <unistd.h>

#include <algorithm>

#include "platform/posix/files.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/text.hpp"
#include "tests/bench/benchmark.hpp"
#include "tests/bench/cost.hpp"
#include "tests/bench/timing.hpp"

namespace sbx::bench {
namespace {

constexpr std::size_t gibibyte = std::size_t{1} << 30U;

void discard(const Fd& pipe, std::size_t bytes) {
  std::string chunk(std::size_t{1} << 17U, '\0');
  while (bytes > 0) {
    const ssize_t size = check(::read(pipe.get(), chunk.data(), std::min(bytes, chunk.size())), "read");
    if (size == 0) throw std::runtime_error("the output ended early");
    bytes -= static_cast<std::size_t>(size);
  }
}

struct Passage {
  double mebibytes_a_second;
  double client_growth;
  double daemon_growth;
};

/// The command waits for a line before and after its output, so that memory is read while all are alive.
Words paused_around(const std::string& producer) {
  return {"bash", "-c",
          "echo; read -r; " + producer + " | head -c " + std::to_string(gibibyte) + "; read -r"};
}

Passage pass_output(const Stage& stage, const Words& command) {
  Pipe input = make_pipe();
  Pipe printed = make_pipe();
  const pid_t daemon = stage.daemon();
  const pid_t client =
      spawn(command, stage.environment(), {input.read.get(), printed.write.get(), STDERR_FILENO});
  printed.write.close();
  discard(printed.read, 1);

  const double client_before = megabytes(client, "VmRSS");
  const double daemon_before = megabytes(daemon, "VmRSS");
  const double milliseconds = milliseconds_of([&] {
    write_all(input.write.get(), "\n");
    discard(printed.read, gibibyte);
  });
  const Passage passage{1024 / (milliseconds / 1000), megabytes(client, "VmHWM") - client_before,
                        megabytes(daemon, "VmHWM") - daemon_before};
  write_all(input.write.get(), "\n");
  if (wait_for(client) != 0) throw std::runtime_error("the command that writes the output failed");
  return passage;
}

void add_output_figures(std::vector<Figure>& figures, const Stage& stage, const std::string& sort,
                        const std::string& producer) {
  constexpr int rounds = 3;
  std::vector<double> bare;
  std::vector<double> confined;
  double client = 0;
  double daemon = 0;
  for (int round = 0; round < rounds; ++round) {
    bare.push_back(pass_output(stage, paused_around(producer)).mebibytes_a_second);
    const Passage passage = pass_output(stage, stage.confined(paused_around(producer)));
    confined.push_back(passage.mebibytes_a_second);
    client = std::max(client, passage.client_growth);
    daemon = std::max(daemon, passage.daemon_growth);
  }
  figures.push_back({"1 GiB of " + sort + ", speed", quantity(median(bare), 0, "MiB/s"),
                     quantity(median(confined), 0, "MiB/s"), ""});
  figures.push_back({"  growth, sbxd + sbxctl", "", quantity(daemon, 1, "+ ") + quantity(client, 1, "MB"),
                     quantity(daemon + client, 1, "MB"), "under 16 MB", standing_of(daemon + client < 16)});
}

}  // namespace

std::vector<Figure> idle_memory(const Stage& stage) {
  const double held = megabytes(stage.daemon(), "VmRSS");
  return {{"idle daemon, resident", "", "", quantity(held, 1, "MB"), "under 20 MB", standing_of(held < 20)}};
}

std::vector<Figure> output(const Stage& stage) {
  std::vector<Figure> figures;
  // Text travels as JSON strings and other bytes as base64, at different costs.
  add_output_figures(figures, stage, "text",
                     "yes 'a line of ordinary output, about as long as a compiler writes'");
  add_output_figures(figures, stage, "binary", "cat /dev/zero");
  return figures;
}

std::vector<Figure> shaping(const Stage& stage) {
  const pid_t daemon = stage.daemon();
  const double before = megabytes(daemon, "VmRSS");
  std::vector<Figure> figures;
  for (const auto& [sort, producer] :
       {std::pair{"text", "yes 'a line of ordinary output, about as long as a compiler writes'"},
        {"one line", "tr '\\0' x < /dev/zero"}}) {
    const std::string text = std::string(producer) + " | head -c " + std::to_string(gibibyte);
    const auto speed = [&](const Words& command) {
      return quantity(1024 / (milliseconds_of([&] { stage.run(command); }) / 1000), 0, "MiB/s");
    };
    // The notice on what was cut would break up the report.
    figures.push_back(
        {std::string("1 GiB of ") + sort + ", speed", speed({"bash", "-c", text}),
         speed({"bash", "-c", shell_line(stage.sbxctl({"run", "--for-model", "-c", text})) + " 2>&1"}), ""});
  }
  const double growth = megabytes(daemon, "VmHWM") - before;
  figures.push_back(
      {"  growth, sbxd", "", "", quantity(growth, 1, "MB"), "under 16 MB", standing_of(growth < 16)});
  return figures;
}

}  // namespace sbx::bench
