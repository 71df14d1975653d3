#include "platform/byte_mover.hpp"

#include <fcntl.h>

#include <algorithm>

#include "platform/posix/system_error.hpp"

namespace sbx {
namespace {

/// A pipe has 16 slots, but each can hold a whole segment.
constexpr std::uint64_t burst = std::uint64_t{1} << 20U;

/// An empty pipe for whoever is next. Most bursts pass at once, so one serves most connections.
std::optional<Pipe> spare;

}  // namespace

void ByteMover::give_back() {
  if (!spare) spare = std::move(pipe_);
  pipe_.reset();
}

std::optional<std::size_t> ByteMover::fill(int from, std::uint64_t limit) {
  pipe_ = spare ? std::exchange(spare, std::nullopt) : make_pipe();
  const ssize_t size = ::splice(from, nullptr, pipe_->write.get(), nullptr,
                                std::min<std::uint64_t>(limit, burst), SPLICE_F_NONBLOCK);
  const int error = errno;
  if (size <= 0) give_back();
  if (size < 0 && (error == EAGAIN || error == EINTR)) return std::nullopt;
  if (size < 0) throw SystemError(error, "splice");
  return held_ = static_cast<std::size_t>(size);
}

bool ByteMover::empty_into(int to) {
  while (held_ != 0) {
    const ssize_t size = ::splice(pipe_->read.get(), nullptr, to, nullptr, held_, SPLICE_F_NONBLOCK);
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) return false;
    held_ -= static_cast<std::size_t>(check(size, "splice"));
  }
  if (pipe_) give_back();
  return true;
}

}  // namespace sbx
