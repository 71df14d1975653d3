#include "daemon/process/helper_process.hpp"

#include <sys/wait.h>

#include <csignal>
#include <utility>

#include "policy/text.hpp"
#include "protocol/rpc/line_buffer.hpp"

namespace sbx {
namespace {

std::string failure_of(int wait_status) {
  if (WIFSIGNALED(wait_status)) return "it died of signal " + std::to_string(WTERMSIG(wait_status));
  return wait_status == 0 ? "" : "it exited " + std::to_string(WEXITSTATUS(wait_status));
}

}  // namespace

HelperProcess::HelperProcess(EventLoop& loop, Children& children, SessionSandbox& sandbox,
                             const std::vector<std::string>& words, const Environment& environment,
                             std::string question, double seconds, std::function<void(const Reply&)> done)
    : done_(std::move(done)), input_(loop), limit_(loop) {
  constexpr std::size_t longest_reply = 4096;
  input_.write(std::move(question), true, [] {});
  Pipe pipe = make_pipe();
  output_.emplace(loop, std::move(pipe.read), [this](std::string_view bytes) {
    if (said_.size() <= longest_reply) said_ += bytes;
    return said_.size() <= longest_reply;
  });
  Supervisor supervisor = sandbox.start({input_.read_end(), pipe.write.get(), -1});
  children.watch(supervisor.process, [&children](int status) {
    if (status != 0) children.end_strays([] {});
  });
  channel_.emplace(loop, std::move(supervisor.channel), max_reply_bytes,
                   Channel::Handlers{[this](std::string_view line) { receive(parse_report(line)); },
                                     [this](const auto&) { conclude("the process that watched it died"); }});
  channel_->send(order_line(order::Launch{
      .words = words, .environment = environment, .directory = "/", .umask = 077, .confined = false}));
  limit_.start(from_seconds(seconds), [this] { conclude("it did not answer in time"); });
}

// The supervisor ends the rest of the tree when the channel closes.
HelperProcess::~HelperProcess() { channel_->send(order_line(order::Signal{SIGKILL})); }

void HelperProcess::receive(const Report& report) {
  if (const auto* failure = std::get_if<report::NotStarted>(&report))
    return conclude("cannot start " + printable(failure->message, 400));
  if (const auto* exited = std::get_if<report::Exited>(&report)) conclude(failure_of(exited->wait_status));
}

void HelperProcess::conclude(std::string failure) {
  if (!done_) return;
  limit_.stop();
  output_->drain();
  std::exchange(done_, {})({std::string(trim(said_)), std::move(failure)});
}

}  // namespace sbx
