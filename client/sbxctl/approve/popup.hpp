#pragma once

#include <string>
#include <vector>

namespace sbx::ctl {

/// Runs sbxctl with these arguments in a popup of the user's tmux, and waits for it. False if there is none.
bool run_in_popup(const std::vector<std::string>& arguments);

}  // namespace sbx::ctl
