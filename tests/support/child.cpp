#include "tests/support/child.hpp"

#include <poll.h>
#include <sys/wait.h>

#include <array>
#include <climits>
#include <csignal>
#include <stdexcept>

#include "platform/posix/files.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "tests/support/patience.hpp"
#include "tests/support/system.hpp"

namespace sbx::test {

Words Finished::refusals() const {
  Words lines;
  for (const Json& violation : result["violations"].items())
    lines.push_back(violation["operation"].text() + " " + violation["target"].text());
  return lines;
}

Child::Child(const Words& words, const Environment& environment, const std::string& directory,
             std::string result_file)
    : result_file_(std::move(result_file)) {
  Pipe in = make_pipe();
  Pipe out = make_pipe();
  Pipe err = make_pipe();
  // This also finds the program on the child's PATH and not on ours.
  Words line = in_directory(directory);
  line.insert(line.end(), words.begin(), words.end());
  pid_ = spawn(line, environment, {in.read.get(), out.write.get(), err.write.get()});
  input_ = std::move(in.write);
  out_.fd = std::move(out.read);
  err_.fd = std::move(err.read);
}

Child::Child(Child&& other) noexcept
    : pid_(std::exchange(other.pid_, 0)),
      input_(std::move(other.input_)),
      out_(std::move(other.out_)),
      err_(std::move(other.err_)),
      result_file_(std::move(other.result_file_)) {}

Child::~Child() {
  if (pid_ == 0) return;
  // It leads a process group of its own.
  ::kill(-pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

void Child::signal(int number) const {
  if (pid_ == 0) throw std::logic_error("the child has finished");
  check(::kill(pid_, number), "kill");
}

void Child::write_line(const std::string& line) const { write_all(input_.get(), line + "\n"); }

std::string Child::read_line() {
  if (auto line = out_.line()) return std::move(*line);
  throw std::runtime_error("the output ended; standard error has: " + finish().err);
}

std::string Child::read_error_line() {
  if (auto line = err_.line()) return std::move(*line);
  throw std::runtime_error("standard error ended");
}

void Child::drain(std::string_view input) {
  while (out_.fd || err_.fd) {
    if (input.empty()) input_.close();
    std::array<pollfd, 3> ends{
        {{out_.fd.get(), POLLIN, 0}, {err_.fd.get(), POLLIN, 0}, {input_.get(), POLLOUT, 0}}};
    if (::poll(ends.data(), ends.size(), std::chrono::milliseconds(patience).count()) == 0)
      throw std::runtime_error("the child hangs; it wrote: " + out_.bytes.substr(0, 2000) + err_.bytes);
    if (ends[0].revents != 0) out_.fill();
    if (ends[1].revents != 0) err_.fill();
    if (ends[2].revents == 0) continue;
    const ssize_t size = ::write(input_.get(), input.data(), std::min<std::size_t>(input.size(), PIPE_BUF));
    input.remove_prefix(size < 0 ? input.size() : static_cast<std::size_t>(size));
  }
  input_.close();
}

Finished Child::finish(std::string_view input) {
  if (pid_ == 0) throw std::logic_error("the child has finished");
  drain(input);
  const int status = wait_for(std::exchange(pid_, 0));
  const std::string result = try_read_file(result_file_).value_or("");
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), std::move(out_.bytes),
          std::move(err_.bytes), result.empty() ? Json() : Json(result)};
}

}  // namespace sbx::test
