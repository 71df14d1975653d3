#pragma once

#include "daemon/channel.hpp"
#include "daemon/children.hpp"
#include "daemon/input_feed.hpp"
#include "daemon/output_pump.hpp"
#include "platform/backend.hpp"
#include "platform/supervision.hpp"
#include "policy/environment.hpp"

namespace sbx {

/// One question to a program outside the sandbox, such as the reviewer or the guard. Destroying it kills the
/// program. It runs under a supervisor, so that it does not outlive a daemon that dies.
class Consultation {
 public:
  struct Reply {
    std::string said;     ///< The first 4 KiB of its output, trimmed.
    std::string failure;  ///< A clause; empty if it exited 0 in time.
  };

  /// Calls back once, and later. Throws if the supervisor cannot be started.
  Consultation(EventLoop& loop, Children& children, Enclosure& enclosure,
               const std::vector<std::string>& words, const Environment& environment, std::string question,
               double seconds, std::function<void(const Reply&)> done);
  Consultation(const Consultation&) = delete;
  Consultation& operator=(const Consultation&) = delete;
  ~Consultation();

 private:
  void receive(const Report& report);
  void conclude(std::string failure);

  std::function<void(const Reply&)> done_;
  InputFeed input_;
  std::optional<OutputPump> output_;
  std::string said_;
  Timer limit_;
  std::optional<Channel> channel_;
};

}  // namespace sbx
