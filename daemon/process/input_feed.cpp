#include "daemon/process/input_feed.hpp"

#include <algorithm>

#include "protocol/messages/run_request.hpp"
#include "protocol/rpc/rpc_error.hpp"

namespace sbx {

InputFeed::InputFeed(EventLoop& loop, Pipe pipe)
    : read_end_(std::move(pipe.read)), write_end_(std::in_place, loop, std::move(pipe.write)) {}

void InputFeed::write(std::string bytes, bool last, Callback written) {
  constexpr std::size_t max_chunks = 4096;
  if (ended_)
    throw RpcError(Fault::invalid_params,
                   "the run's input has ended, or it was started without \"stdin\": true");
  if (pending_ + bytes.size() > max_pending_input || queue_.size() >= max_chunks) {
    throw RpcError(Fault::limit_exceeded,
                   "more than 1 MiB of input is pending; send this again after the earlier replies");
  }
  ended_ = last;
  pending_ += bytes.size();
  queue_.push_back({std::move(bytes), std::move(written)});
  if (queue_.size() == 1) flush();
}

void InputFeed::flush() {
  while (write_end_ && !queue_.empty()) {
    std::string& bytes = queue_.front().bytes;
    const ssize_t size = std::max<ssize_t>(::write(write_end_->fd(), bytes.data(), bytes.size()), 0);
    bytes.erase(0, static_cast<std::size_t>(size));
    pending_ -= static_cast<std::size_t>(size);
    written_ += size;
    if (!bytes.empty()) return write_end_->when_writable([this] { flush(); });
    const Callback written = std::move(queue_.front().written);
    queue_.pop_front();
    written();
  }
  if (ended_) write_end_.reset();
}

std::int64_t InputFeed::consumed() const {
  // A command can reopen the pipe and write into it.
  return std::max<std::int64_t>(written_ - static_cast<std::int64_t>(bytes_waiting(read_end_.get())), 0);
}

void InputFeed::abandon() {
  ended_ = true;
  write_end_.reset();
  for (const Chunk& chunk : std::exchange(queue_, {})) chunk.written();
}

}  // namespace sbx
