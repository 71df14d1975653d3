#pragma once

#include <string>
#include <vector>

#include "policy/files/disk.hpp"
#include "policy/files/file_rule.hpp"
#include "policy/protection/protection.hpp"

namespace sbx {

/// What a search of the workspace finds that no name shows. It goes three levels deep, through at most 2,000
/// directories, and not into dependency folders.
struct ProjectSurvey {
  /// Paths that a protected link leads to, or that a repository names outside its own work tree.
  std::vector<std::string> pointed_at;
  /// The work trees with a repository, the workspace first.
  std::vector<std::string> trees;
};

ProjectSurvey survey_project(const Disk& disk, const std::string& workspace, const std::string& home);

/// For a back end without a gate: rules on the protected names at the workspace's root, and on the files of
/// the repositories that were found.
std::vector<FileRule> rules_without_gate(const Disk& disk, const Protection& protection,
                                         const ProjectSurvey& survey);

}  // namespace sbx
