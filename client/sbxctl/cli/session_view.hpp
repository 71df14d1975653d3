#pragma once

#include <vector>

#include "client/sbxctl/cli/console.hpp"
#include "protocol/rpc/fields.hpp"

// Sessions, printed for people.
namespace sbx::ctl {

void print_session(const Fields& session);
void print_sessions(const std::vector<Fields>& sessions);

// Each begins with its heading.
Rows session_rows(const std::vector<Fields>& sessions);
Rows run_rows(const std::vector<Fields>& sessions);

}  // namespace sbx::ctl
