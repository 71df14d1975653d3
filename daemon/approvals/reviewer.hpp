#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/children.hpp"
#include "daemon/input_feed.hpp"
#include "daemon/output_pump.hpp"
#include "policy/environment.hpp"
#include "protocol/question.hpp"

namespace sbx {

/// One consultation of the user's reviewer. Destroying it kills the program.
class Reviewer {
 public:
  /// Calls back, later, with true only if the program printed `approve` and exited 0 within 15 s.
  /// Throws if it cannot be started.
  Reviewer(EventLoop& loop, Children& children, const std::vector<std::string>& words,
           const Environment& environment, const Question& question, std::function<void(bool approved)> done);
  Reviewer(const Reviewer&) = delete;
  Reviewer& operator=(const Reviewer&) = delete;
  ~Reviewer();

 private:
  void exited(int status);

  Children& children_;
  std::function<void(bool)> done_;
  InputFeed input_;
  std::optional<OutputPump> output_;
  std::string said_;
  Timer limit_;
  pid_t process_ = 0;
};

}  // namespace sbx
