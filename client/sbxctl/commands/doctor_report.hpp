#pragma once

#include <string>

#include "protocol/rpc/message.hpp"

namespace sbx::ctl {

/// Runs everyday commands in a scratch workspace, and writes their outcome with doctor's findings, but
/// without personal names, to a new file in the current folder. Returns that file's name.
std::string write_doctor_report(json::object findings);

}  // namespace sbx::ctl
