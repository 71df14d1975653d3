#pragma once

#include "client/sbxctl/cli/command_line.hpp"

// Each returns its exit status, or throws.
namespace sbx::ctl {

constexpr int exit_no = 1;
constexpr int exit_error = 2;

using CommandFunction = int(const Arguments&);

CommandFunction run_command, run_shell, call_action, serve_git_login;
CommandFunction serve_mcp;
CommandFunction list_jobs, show_logs, wait_for_job, kill_job, attach;
CommandFunction show_changes, undo, redo;
CommandFunction open_session, list_sessions, show_session, close_session, describe;
CommandFunction check_access, show_policy, validate_policy;
CommandFunction follow_events, show_status, shut_down, doctor;
CommandFunction approve, show_top, request_access;
CommandFunction allow, deny, list_grants, revoke, reload_policy, set_profile;
CommandFunction show_log;
CommandFunction init_policy, suggest_policy;
CommandFunction import_settings;
CommandFunction install_service, uninstall_service, show_service;
CommandFunction trust_project, review_held;
CommandFunction set_up_agent, serve_hook, run_agent;
CommandFunction print_manual, print_completion, complete;

}  // namespace sbx::ctl
