#pragma once

#include "platform/backend/backend.hpp"

namespace sbx {

struct ProbeRun {
  int wait_status = -1;
  bool saw_refusal = false;
  bool reached_proxy = false;
};

/// Runs one command to its end with no daemon, saying no to every question. Throws if it could not start.
ProbeRun run_probe(Backend& backend, const Confinement& confinement, const order::Launch& launch);

/// Runs a command under the back end, and throws unless an allowed write works and a forbidden one fails.
/// `scratch` is an empty directory.
void prove_confinement(Backend& backend, const std::string& scratch);

/// A rule on one real path.
FileRule probe_rule(const std::string& path, Effect effect, Access access);

}  // namespace sbx
