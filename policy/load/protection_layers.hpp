#pragma once

#include <string>
#include <vector>

#include "policy/load/policy.hpp"

namespace sbx {

/// Where the sandbox keeps the caches that it does not share with the user.
std::string own_cache_path(const Setting& setting, const Disk& disk, Policy& policy);

/// What the workspace's protected names, and its repositories, lead to.
std::vector<FileRule> rules_on_link_targets(const Setting& setting, const Disk& disk);

/// The policy's file rules and its own folders must be settled.
Protection resolve_protection(Policy& policy, const Setting& setting, const Disk& disk);

std::map<std::string, const SettingsFile*> resolve_settings_files(Policy& policy, const Setting& setting,
                                                                  const Disk& disk);

}  // namespace sbx
