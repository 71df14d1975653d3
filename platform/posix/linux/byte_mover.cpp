#include "platform/posix/byte_mover.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "platform/posix/files.hpp"
#include "platform/posix/native.hpp"
#include "platform/posix/system_error.hpp"

namespace sbx {

struct ByteStore : Pipe {};

namespace {

constexpr int burst = 1 << 20;

/// An empty pipe. All of a user's pipes share an allowance, so only a few are large. They are kept, and
/// most bursts pass through one at once.
std::shared_ptr<ByteStore> take_pipe() {
  static std::array<std::shared_ptr<ByteStore>, 4> large;
  for (std::shared_ptr<ByteStore>& pipe : large) {
    if (pipe.use_count() > 1) continue;
    // A connection that failed has left its bytes behind.
    if (pipe && bytes_waiting(pipe->read.get()) == 0) return pipe;
    pipe = std::make_shared<ByteStore>(ByteStore{make_pipe()});
    try_enlarge_pipe(pipe->write.get(), burst);
    return pipe;
  }
  return std::make_shared<ByteStore>(ByteStore{make_pipe()});
}

}  // namespace

std::optional<std::size_t> ByteMover::fill(int from, std::uint64_t limit) {
  store_ = take_pipe();
  const ssize_t size = ::splice(from, nullptr, store_->write.get(), nullptr,
                                std::min<std::uint64_t>(limit, burst), SPLICE_F_NONBLOCK);
  const int error = errno;
  if (size <= 0) store_.reset();
  if (size < 0 && (error == EAGAIN || error == EINTR)) return std::nullopt;
  if (size < 0) throw SystemError(error, "splice");
  return held_ = static_cast<std::size_t>(size);
}

bool ByteMover::empty_into(int to) {
  while (held_ != 0) {
    const ssize_t size = ::splice(store_->read.get(), nullptr, to, nullptr, held_, SPLICE_F_NONBLOCK);
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) return false;
    held_ -= static_cast<std::size_t>(check(size, "splice"));
  }
  store_.reset();
  return true;
}

}  // namespace sbx
