#pragma once

#include <string>
#include <vector>

#include "tests/bench/contender.hpp"

// The other sandboxes, each with the nearest policy to sbx's default.
namespace sbx::bench {

/// What comes before a command: a read-only root, a writable workspace and /tmp, and no network.
Words plain_bwrap(const Stage& stage);

/// Gives the home credentials, for every contender to hide.
void plant_credentials(const Stage& stage);

/// All of them, also those that are absent.
std::vector<Contender> admit_peers(const Stage& stage);

/// As in `@openai/codex 0.1.0`, for those that are installed.
Words peer_versions(const Stage& stage);

}  // namespace sbx::bench
