#pragma once

#include <string>
#include <vector>

#include "policy/protection/harm.hpp"

// A run's folder below `held` in sbx's state folder. Staged file N is the entry `N`, which is missing for a
// removal. If it is not installed, it stays for the user to review, with `N.path`, and with `N.base` for what
// stood at that path.

namespace sbx {

/// Follows no link at the name. Throws a SystemError if it cannot be told.
Version version_at(int directory, const std::string& name);
/// Puts the version in place of what is there, in one step. A file gets the permissions of `mode`.
void put_version(int directory, const std::string& name, const Version& version, mode_t mode);

std::string held_folder(const std::string& state_directory, const std::string& run);
/// Leaves the staged file for review.
void hold(const std::string& staged, const std::string& path, const Version& base);

struct HeldFile {
  std::string path;
  std::string staged;
};
/// The latest for each path.
std::vector<HeldFile> list_held(const std::string& folder);

}  // namespace sbx
