#include "daemon/consultation.hpp"

#include <sys/wait.h>
#include <csignal>
#include <utility>
#include "platform/posix/process.hpp"
#include "policy/text.hpp"

namespace sbx {

Consultation::Consultation(EventLoop& loop, Children& children, const std::vector<std::string>& words,
                           const Environment& environment, std::string question, double seconds,
                           std::function<void(const Reply&)> done)
    : children_(children), done_(std::move(done)), input_(loop), limit_(loop) {
  constexpr std::size_t longest_reply = 4096;
  input_.write(std::move(question), true, [] {});
  Pipe pipe = make_pipe();
  output_.emplace(loop, std::move(pipe.read), [this](std::string_view bytes) {
    if (said_.size() <= longest_reply) said_ += bytes;
    return said_.size() <= longest_reply;
  });
  process_ = spawn(words, environment, {input_.read_end(), pipe.write.get(), -1});
  children.watch(process_, [this](int status) { exited(status); });
  limit_.start(from_seconds(seconds),
               [this] { std::exchange(done_, {})({"", "it did not answer in time"}); });
}

Consultation::~Consultation() {
  if (process_ == 0) return;
  children_.watch(process_, [](int) {});
  ::kill(-process_, SIGKILL);
}

void Consultation::exited(int status) {
  ::kill(-std::exchange(process_, 0), SIGKILL);
  limit_.stop();
  output_->drain();
  Reply reply{std::string(trim(said_)), ""};
  if (WIFSIGNALED(status)) reply.failure = "it died of signal " + std::to_string(WTERMSIG(status));
  if (WIFEXITED(status) && status != 0) reply.failure = "it exited " + std::to_string(WEXITSTATUS(status));
  if (done_) std::exchange(done_, {})(reply);
}

}  // namespace sbx
