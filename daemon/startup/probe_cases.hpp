#pragma once

#include <string>
#include <string_view>
#include <vector>
#include "platform/backend/backend.hpp"

namespace sbx {

/// One real act under a back end.
struct ProbeCase {
  std::string act;
  bool is_allowed;
  bool succeeded;
  bool was_seen;    ///< The back end reported a refusal.
  bool works_bare;  ///< If not, its failing shows nothing.
};

/// Tries allowed and forbidden acts, on files, sockets and a process of its own. `scratch` is an empty
/// directory. `actor` is a command that passes two more words to `perform_act`, and exits 0 if that succeeds.
std::vector<ProbeCase> try_acts(Backend& backend, const std::string& scratch,
                                const std::vector<std::string>& actor);
bool perform_act(std::string_view verb, const std::string& object);

}  // namespace sbx
