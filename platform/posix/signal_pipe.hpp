#pragma once

#include <initializer_list>
#include <vector>

#include "platform/posix/files.hpp"

namespace sbx {

/// Turns signals into bytes on a descriptor that `poll` can wait for. They also interrupt blocking calls.
/// A process has one at a time. A signal that was being ignored, as under `nohup`, stays ignored.
class SignalPipe {
 public:
  SignalPipe(std::initializer_list<int> signals);
  SignalPipe(const SignalPipe&) = delete;
  SignalPipe& operator=(const SignalPipe&) = delete;
  ~SignalPipe();

  [[nodiscard]] int fd() const { return pipe_.read.get(); }
  /// The signals since the last call.
  [[nodiscard]] std::vector<int> take() const;

 private:
  Pipe pipe_;
  std::vector<int> caught_;
};

void set_signal_action(int signal, void (*handler)(int));
/// From a number, or a usual name with or without SIG.
std::optional<int> signal_named(std::string_view name);

/// Whether whoever sends this signal wants the receiver to end.
bool asks_to_stop(int signal);

}  // namespace sbx
