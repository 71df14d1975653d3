#pragma once

#include <optional>
#include <string>

#include "platform/seatbelt/profile.hpp"
#include "platform/supervisor/bridge.hpp"

// What the Seatbelt back end asks of the machine.
namespace sbx {

seatbelt::Machine survey_machine();
/// Also removes those of sessions that have ended.
void make_own_folders(const seatbelt::OwnFolders& own);

/// A `seatbelt::ExistingPart`.
std::string existing_part(const std::string& path);
/// In a supervisor, a `Bridge::Identifier`: every program on the machine can reach its ports.
std::optional<Bridge::Caller> find_caller(const Endpoint& from, const Endpoint& to);

}  // namespace sbx
