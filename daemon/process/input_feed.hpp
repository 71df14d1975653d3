#pragma once

#include <deque>
#include <optional>
#include <string>

#include "daemon/loop/event_loop.hpp"
#include "platform/posix/files.hpp"

namespace sbx {

/// Writes a client's input into a command's pipe, as fast as the command reads it.
class InputFeed {
 public:
  explicit InputFeed(EventLoop& loop) : InputFeed(loop, make_pipe()) {}
  InputFeed(EventLoop& loop, Pipe pipe);

  /// The command's end.
  [[nodiscard]] int read_end() const { return read_end_.get(); }
  /// Calls back once the bytes are in the pipe. Throws `limit-exceeded` if too much is pending.
  void write(std::string bytes, bool last, Callback written);
  /// How many bytes the command has read.
  [[nodiscard]] std::int64_t consumed() const;
  /// Drops what is pending, and calls its callbacks.
  void abandon();

 private:
  struct Chunk {
    std::string bytes;
    Callback written;
  };

  void flush();

  Fd read_end_;  ///< Kept, to count what is left unread.
  std::optional<Watch> write_end_;
  std::deque<Chunk> queue_;
  std::size_t pending_ = 0;
  std::int64_t written_ = 0;
  bool ended_ = false;
};

}  // namespace sbx
