#pragma once

#include "daemon/process/input_feed.hpp"
#include "protocol/messages/run_request.hpp"

namespace sbx {

/// A run's pseudo-terminal.
class RunTerminal {
 public:
  RunTerminal(EventLoop& loop, TerminalSize size);

  [[nodiscard]] int master() const { return master_.get(); }
  /// What is written to it is typed on the terminal.
  std::unique_ptr<InputFeed> make_keyboard();
  /// With `redraw`, programs hear of a change even if the size is the same.
  void resize(TerminalSize size, bool redraw);
  /// A terminal's end of file is a key, which one read takes. So it is typed whenever all else has been read.
  void end_input() { type_end(std::chrono::milliseconds(10)); }
  void stop_typing() { typist_.stop(); }

 private:
  void set_size(TerminalSize size);
  void type_end(Clock::duration pause);

  EventLoop& loop_;
  Fd master_;
  Fd device_;
  TerminalSize size_;
  Timer typist_;
  Timer resizer_;
};

}  // namespace sbx
