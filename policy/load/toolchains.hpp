#pragma once

#include <string>
#include <vector>

#include "policy/files/disk.hpp"
#include "policy/files/file_rules.hpp"

namespace sbx {

/// The real paths that must be readable for the programs on `search_path` to run, beyond what `rules`
/// allow. Nothing is followed that commands can write under those rules, since they could point it anywhere.
std::vector<std::string> find_toolchains(const Disk& disk, const std::string& search_path,
                                         const FileRules& rules, const std::string& home);

}  // namespace sbx
