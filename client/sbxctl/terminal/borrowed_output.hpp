#pragma once

#include <poll.h>

#include <functional>
#include <string>

#include "client/client.hpp"

namespace sbx::ctl {

/// The pipe of a run's standard output, borrowed once much has come through the daemon. From then on the
/// bytes are not encoded, and on their way to another pipe not even copied.
class BorrowedOutput {
 public:
  /// Writes to standard output, and deals with its errors.
  using Writer = std::function<void(std::string)>;

  BorrowedOutput(Client& client, std::string run, Writer writer);

  /// Counts what came through the daemon, and asks for the pipe when that is worth it.
  void count(std::size_t bytes);
  /// Returns whether the message was the answer to that.
  bool take(const Message& message);

  /// What to wait for before `pass_on`.
  [[nodiscard]] pollfd source() const;
  void pass_on();
  /// From now on all goes through the writer.
  void stop_moving();
  /// Passes on what is in the pipe now. It does not wait for writers that are left. At the `last`, it first
  /// gives the pipe back, so that those need not wait for our reader.
  void drain(bool last);
  /// Lets the pipe go. That of another attempt can be borrowed afresh.
  void close();

 private:
  std::string read(std::size_t limit);
  void enlarge(int bytes) const;
  void give_back();

  Client& client_;
  std::string run_;
  Writer writer_;
  Fd pipe_;
  std::size_t counted_ = 0;
  std::int64_t request_ = -1;
  bool can_move_ = true;
  bool awaits_room_ = false;
};

}  // namespace sbx::ctl
