#pragma once

#include <vector>

#include "protocol/fields.hpp"

// Sessions, printed for people.
namespace sbx::ctl {

void print_session(const Fields& session);
void print_sessions(const std::vector<Fields>& sessions);
/// What the sessions are running, if anything.
void print_runs(const std::vector<Fields>& sessions);

}  // namespace sbx::ctl
