#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "platform/backend.hpp"

namespace sbx {

/// Hands out only back ends that a probe has proven on this machine.
class Backends {
 public:
  Backends(const std::string& programs, const std::string& runtime_directory);

  /// The named one, or else the best. Throws `backend-unavailable`, with each one's reason.
  /// The first use of a back end waits for its probe, which takes a few milliseconds.
  Backend& choose(const std::optional<std::string>& name);

 private:
  void prove(Backend& backend);

  std::vector<std::unique_ptr<Backend>> all_;
  std::set<const Backend*> proven_;
  std::string scratch_;
};

}  // namespace sbx
