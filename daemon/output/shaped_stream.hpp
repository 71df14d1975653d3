#pragma once

#include <memory>
#include "daemon/loop/event_loop.hpp"
#include "protocol/messages/run_result.hpp"

namespace sbx {

/// Saves a run's whole output to a file and shapes it for a model, both away from the event loop.
class ShapedStream {
 public:
  static constexpr std::int64_t max_saved_bytes = std::int64_t{2} << 30;
  static constexpr std::size_t max_files = 256;

  using Done = std::function<void(const std::string& text, const ShapedOutput&)>;

  /// `resume` is called when it can take more after `add` has returned false.
  ShapedStream(EventLoop& loop, const OutputLimits& limits, std::string file, Callback resume);
  ShapedStream(const ShapedStream&) = delete;
  ShapedStream& operator=(const ShapedStream&) = delete;
  ~ShapedStream();

  /// Returns false if the writer should wait.
  bool add(std::string_view bytes);
  /// Calls back, later, once the file is complete. Nothing may be added after this.
  void close(Done done);

 private:
  struct Work;

  void advance();

  EventLoop& loop_;
  Callback resume_;
  Done done_;
  std::shared_ptr<Work> work_;
  std::string pending_;
  bool busy_ = false;
};

}  // namespace sbx
