#pragma once

#include <memory>
#include <optional>
#include <string>

#include "daemon/loop/children.hpp"
#include "daemon/process/attempt.hpp"
#include "daemon/staging/user_history.hpp"
#include "platform/backend/backend.hpp"
#include "policy/load/policy.hpp"

namespace sbx {

/// A `git cat-file` for one repository. It reads hostile data, so it is confined: it may read what the policy
/// lets commands read, and write or reach nothing. It ends with this object.
class ObjectServer {
 public:
  ObjectServer(EventLoop& loop, Children& children, SessionSandbox& sandbox, const Policy& policy,
               const Environment& environment, const std::string& git_directory);

  /// For one worker thread. It blocks, and after ten seconds in all finds nothing more.
  [[nodiscard]] UserHistory::Reader reader() const;

 private:
  struct Pipes;

  std::shared_ptr<Pipes> pipes_;
  Attempt attempt_;
};

}  // namespace sbx
