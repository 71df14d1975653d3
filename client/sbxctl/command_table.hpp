#pragma once

#include "client/sbxctl/cli/command_line.hpp"

namespace sbx::ctl {

std::span<const Topic> sbxctl_commands();

}  // namespace sbx::ctl
