#include "daemon/process/helper_process.hpp"

#include <sys/wait.h>

#include "policy/text.hpp"

namespace sbx {

namespace {

std::string failure_of(const Ending& ending) {
  if (const auto* failure = std::get_if<report::NotStarted>(&ending))
    return "cannot start " + printable(failure->message, 400);
  const auto* exited = std::get_if<report::Exited>(&ending);
  if (exited == nullptr) return "the process that watched it died";
  const int status = exited->wait_status;
  if (WIFSIGNALED(status)) return "it died of signal " + std::to_string(WTERMSIG(status));
  return status == 0 ? "" : "it exited " + std::to_string(WEXITSTATUS(status));
}

}  // namespace

HelperProcess::HelperProcess(EventLoop& loop, Children& children, SessionSandbox& sandbox,
                             const std::vector<std::string>& words, const Environment& environment,
                             std::string question, double seconds, std::function<void(const Reply&)> done)
    : done_(std::move(done)),
      input_(loop),
      limit_(loop),
      attempt_(loop, children, sandbox, {input_.read_end()}) {
  constexpr std::size_t longest_reply = 4096;
  input_.write(std::move(question), true, [] {});
  const auto hear = [this](Stream stream, std::string_view bytes) {
    if (stream == Stream::output && said_.size() <= longest_reply) said_ += bytes;
    return said_.size() <= longest_reply;
  };
  // Later, because the callback may drop this.
  const auto ended = [this](const Ending& ending) {
    limit_.start({}, [this, failure = failure_of(ending)] { conclude(failure); });
  };
  attempt_.observe({.output = hear, .ended = ended});
  attempt_.send(order::Launch{
      .words = words, .environment = environment, .directory = "/", .umask = 077, .confined = false});
  limit_.start(from_seconds(seconds), [this] { conclude("it did not answer in time"); });
}

HelperProcess::~HelperProcess() { attempt_.send(order::Signal{SIGKILL}); }

void HelperProcess::conclude(std::string failure) {
  if (done_) std::exchange(done_, {})({std::string(trim(said_)), std::move(failure)});
}

}  // namespace sbx
