#include "daemon/process/output_pump.hpp"

#include <algorithm>
#include <array>

#include "platform/posix/files.hpp"

namespace sbx {
namespace {

constexpr std::size_t chunk_size = 65536;

}  // namespace

OutputPump::OutputPump(EventLoop& loop, Fd pipe, Sink sink)
    : loop_(loop), pipe_(std::in_place, loop, std::move(pipe)), sink_(std::move(sink)) {
  wait();
}

void OutputPump::resume() {
  paused_ = false;
  wait();
}

void OutputPump::close() {
  pipe_.reset();
  lent_.close();
}

Fd OutputPump::lend() {
  if (!pipe_) return {};
  Fd borrowed = duplicate(pipe_->fd());
  lent_ = duplicate(pipe_->fd());
  pipe_.reset();
  waiting_ = false;
  return borrowed;
}

void OutputPump::take_back() {
  if (!lent_) return;
  pipe_.emplace(loop_, std::move(lent_));
  resume();
}

void OutputPump::wait() {
  if (!pipe_ || paused_ || std::exchange(waiting_, true)) return;
  pipe_->when_readable([this] {
    waiting_ = false;
    pass_on(chunk_size);
    wait();
  });
}

std::size_t OutputPump::pass_on(std::size_t limit) {
  static std::array<char, chunk_size> chunk;
  if (!pipe_) return 0;
  const ssize_t size = ::read(pipe_->fd(), chunk.data(), std::min(limit, chunk.size()));
  if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) close();
  if (size <= 0) return 0;
  paused_ = !sink_({chunk.data(), static_cast<std::size_t>(size)});
  return static_cast<std::size_t>(size);
}

void OutputPump::drain() {
  if (!pipe_) return;
  // A terminal does not count all that it holds, and holds less than this.
  for (std::size_t left = ::isatty(pipe_->fd()) == 1 ? 4 * chunk_size : bytes_waiting(pipe_->fd());
       left > 0;) {
    const std::size_t passed = pass_on(left);
    left = passed == 0 ? 0 : left - passed;
  }
}

}  // namespace sbx
