#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/catalogue/catalogue.hpp"
#include "policy/files/disk.hpp"
#include "policy/files/file_rules.hpp"
#include "policy/git/repository.hpp"
#include "policy/load/document.hpp"
#include "policy/protection/project_survey.hpp"

namespace sbx {

/// Where a policy is to apply. The workspace and the homes are real paths.
struct Setting {
  std::string workspace;
  /// `~` is the first. Built-in denials hold under all of them, so that a changed HOME uncovers nothing.
  std::vector<std::string> homes;
  Environment environment;
  GitLayout git;
  ProjectSurvey survey;
  std::string state_directory;
  std::string temporary_directory;
  std::string private_home;   ///< Where it would be, if the profile has one.
  std::string agents_folder;  ///< It holds a directory for each agent's profile.
  std::vector<std::string> profile_folders;
  std::vector<Document> earlier_profiles;   ///< An edit to one of these counts only as far as it narrows.
  std::string output_directory;             ///< Where the whole output of its runs is saved.
  std::string client_program;               ///< sbxctl, with which commands call actions.
  std::string preload_library;              ///< Where commands load it from.
  std::string other_temporary_directories;  ///< A pattern.
  std::vector<std::string> broker_secrets;  ///< Locked against reading: sbx's configuration and state.
  std::vector<std::string> broker_files;    ///< Locked against change: its programs, sockets and policies.
  std::vector<std::string> broker_sockets;  ///< The directories of sbx's sockets, which no rule opens.
};

/// In the session's temporary directory, followed by a run's id.
constexpr const char* agent_socket_prefix = ".sbx-agent-";

/// All layers, resolved against the disk.
struct Policy {
  std::string profile;
  std::vector<std::string> profile_files;  ///< Of the user's own profiles.
  std::vector<Document> own_profiles;
  std::string private_home;  ///< Empty unless the profile has one.
  std::string own_cache;     ///< The sandbox's own. Empty unless the profile opens caches.
  AgentData agent;
  FileRules files;
  Protection protection;
  NetworkRules network;
  CredentialRules credentials;
  /// The catalogue's settings files, by their real paths. Empty unless the profile redacts.
  std::map<std::string, const SettingsFile*> settings_files;
  CommandRules commands;
  EnvironmentRules environment;
  std::vector<IgnoreRule> ignored;
  ApprovalRules approvals;
  UndoRules undo;
  FileRules undo_scope;
  RunLimits limits;
  std::optional<Observe> observe;  ///< Empty where no layer has set it.
  std::optional<std::string> fallback_backend;
  std::vector<std::string> warnings;
  /// The variables that paths were made from, with an empty value for an unset one.
  Environment inputs;

  struct Roots {
    std::vector<std::string> main;
    std::vector<std::string> caches;
  };
  /// The trees that commands may write, without the devices.
  [[nodiscard]] Roots writable_roots() const;
};

/// Lays `documents` over `profile`, else over the profile that the last of them extends, else over the
/// default. Those of the layer `locked` only narrow the result. Throws a PolicyError if a rule could not hold
/// as written.
Policy resolve_policy(const std::optional<std::string>& profile, const std::vector<Document>& documents,
                      const Setting& setting, const Disk& disk);

/// One document of denials on its own, for a child session.
Policy resolve_narrowing(const Document& document, const Setting& setting, const Disk& disk);

}  // namespace sbx
