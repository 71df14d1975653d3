#include "daemon/approvals/reviewer.hpp"

#include <csignal>

#include "daemon/log.hpp"
#include "platform/posix/process.hpp"
#include "policy/text.hpp"
#include "protocol/message.hpp"

namespace sbx {

Reviewer::Reviewer(EventLoop& loop, Children& children, const std::vector<std::string>& words,
                   const Environment& environment, const Question& question, std::function<void(bool)> done)
    : children_(children), done_(std::move(done)), input_(loop), limit_(loop) {
  constexpr std::size_t longest_reply = 4096;
  json::object asked{{"event", "ask"}};
  for (const auto& field : to_json(question)) asked[field.key()] = field.value();
  input_.write(json_line(asked), true, [] {});
  Pipe pipe = make_pipe();
  output_.emplace(loop, std::move(pipe.read), [this](std::string_view bytes) {
    if (said_.size() <= longest_reply) said_ += bytes;
    return said_.size() <= longest_reply;
  });
  process_ = spawn(words, environment, {input_.read_end(), pipe.write.get(), -1});
  children.watch(process_, [this](int status) { exited(status); });
  limit_.start(std::chrono::seconds(15), [this] {
    log_error("the reviewer said nothing in 15 s");
    std::exchange(done_, {})(false);
  });
}

Reviewer::~Reviewer() {
  if (process_ == 0) return;
  children_.watch(process_, [](int) {});
  ::kill(-process_, SIGKILL);
}

void Reviewer::exited(int status) {
  ::kill(-std::exchange(process_, 0), SIGKILL);
  limit_.stop();
  output_->drain();
  const std::string_view word = trim(said_);
  if (status != 0 || (word != "approve" && word != "escalate")) {
    log_error("the reviewer ended with wait status " + std::to_string(status) +
              " and said: " + printable(word, 200));
  }
  if (done_) std::exchange(done_, {})(status == 0 && word == "approve");
}

}  // namespace sbx
