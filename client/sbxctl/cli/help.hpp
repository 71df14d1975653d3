#pragma once

#include "client/sbxctl/cli/command_line.hpp"

namespace sbx::ctl {

/// As in `--session NAME`, or for an operand `RUN`.
std::string label_of(const Option& option);
/// As in `sbxctl logs RUN [OPTION...]`.
std::string usage_of(const CommandSpec& command);
void print_help(const CommandSpec& command);
/// The command `help`.
int show_help(const Arguments& arguments);

}  // namespace sbx::ctl
