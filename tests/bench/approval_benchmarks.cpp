// How long a held call takes to reach the approver, and to go on after the answer.

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <sstream>

#include "platform/posix/files.hpp"
#include "platform/posix/process.hpp"
#include "policy/path.hpp"
#include "protocol/rpc/line_buffer.hpp"
#include "protocol/rpc/message.hpp"
#include "tests/bench/benchmark.hpp"
#include "tests/bench/timing.hpp"

namespace sbx::bench {
namespace {

/// Milliseconds on the clock of bash's `EPOCHREALTIME`, which a confined shell reads without starting a
/// process.
double stamp() {
  return std::chrono::duration<double, std::milli>(std::chrono::system_clock::now().time_since_epoch())
      .count();
}

/// `sbxctl approve --json`, attached for as long as this lives.
class Approver {
 public:
  explicit Approver(const Stage& stage)
      : process_(spawn(stage.sbxctl({"approve", "--json"}), stage.environment(),
                       {answers_.read.get(), events_.write.get(), STDERR_FILENO})) {
    events_.write.close();
    expect("ready");
  }
  Approver(const Approver&) = delete;
  Approver& operator=(const Approver&) = delete;
  ~Approver() {
    answers_.write.close();
    ::waitpid(process_, nullptr, 0);
  }

  json::object expect(const std::string& name) {
    std::array<char, 4096> chunk{};
    for (;;) {
      if (const auto line = lines_.next()) {
        json::object event = parse_object(*line);
        if (Fields(event).text("event") != name)
          throw std::runtime_error("expected " + name + ", got " + json_line(event));
        return event;
      }
      pollfd source{events_.read.get(), POLLIN, 0};
      const ssize_t size =
          ::poll(&source, 1, 10'000) == 1 ? ::read(source.fd, chunk.data(), chunk.size()) : 0;
      if (size <= 0) throw std::runtime_error("the approver never printed " + name);
      lines_.append({chunk.data(), static_cast<std::size_t>(size)});
    }
  }

  void answer(const json::object& question, const std::string& choice) const {
    write_all(answers_.write.get(), json_line({{"id", question.at("id")}, {"choice", choice}}));
  }

 private:
  Pipe answers_ = make_pipe();
  Pipe events_ = make_pipe();
  LineBuffer lines_{std::size_t{1} << 20U};
  pid_t process_;
};

struct Hold {
  double to_question;
  double to_resumption;
};

Hold hold_a_write(const Stage& stage, Approver& approver, const std::string& folder,
                  const std::string& choice) {
  std::filesystem::create_directories(folder);
  Pipe printed = make_pipe();
  const Words command = stage.confined(
      {"bash", "-c", R"(began=$EPOCHREALTIME; : > "$0/file" && echo "$began $EPOCHREALTIME")", folder});
  const pid_t client = spawn(command, stage.environment(), {-1, printed.write.get(), -1});
  printed.write.close();
  const json::object question = approver.expect("ask");
  const double asked = stamp();
  approver.answer(question, choice);
  approver.expect("answered");

  double began = 0;
  double resumed = 0;
  std::istringstream stamps(read_all(printed.read.get()));
  if (wait_for(client) != 0 || !(stamps >> began >> resumed))
    throw std::runtime_error("the approved write failed, or bash is older than version 5");
  return {asked - (began * 1000), (resumed * 1000) - asked};
}

Figure figure_of(const std::string& what, const std::vector<double>& samples) {
  const double typical = median(samples);
  return {what, "", "", quantity(typical, 2, "ms"), "5 ms", standing_of(typical <= 5)};
}

}  // namespace

std::vector<Figure> approval(const Stage& stage) {
  constexpr int rounds = 100;
  Approver approver(stage);
  std::vector<double> to_question;
  std::vector<Figure> figures;
  for (const std::string choice : {"once", "session", "always"}) {
    std::vector<double> to_resumption;
    for (int round = 0; round < rounds; ++round) {
      const std::string folder =
          child_path(parent_path(stage.workspace()), choice + "/" + std::to_string(round));
      const Hold hold = hold_a_write(stage, approver, folder, choice);
      to_question.push_back(hold.to_question);
      to_resumption.push_back(hold.to_resumption);
    }
    figures.push_back(figure_of("resuming after " + choice, to_resumption));
  }
  figures.insert(figures.begin(), figure_of("held call to approver", to_question));
  return figures;
}

}  // namespace sbx::bench
