#pragma once

#include <cstdint>

#include "platform/supervision/supervision.hpp"

namespace sbx::seatbelt {

/// All programs share the machine's loopback, so these cannot be the same for every run.
struct RunPorts {
  std::uint16_t proxy;
  std::uint16_t actions;
};

/// With what programs on a Mac need in order to find the proxy and a temporary folder.
order::Launch adapted(order::Launch launch, const Confinement& confinement, RunPorts ports);

}  // namespace sbx::seatbelt
