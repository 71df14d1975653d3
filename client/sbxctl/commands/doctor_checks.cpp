#include "client/sbxctl/commands/doctor_checks.hpp"

#include <functional>
#include "client/sbxctl/cli/requests.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/places.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"

namespace sbx::ctl {
namespace {

std::optional<FileStatus> status_at(const std::string& path) {
  FileStatus status{};
  return ::stat(path.c_str(), &status) == 0 ? std::optional(status) : std::nullopt;
}

void require_no_other_writer(const std::string& path) {
  const auto status = status_at(path);
  if (!status) return;
  if (status->st_uid != 0 && status->st_uid != ::geteuid())
    throw std::runtime_error(path + " belongs to another user, who could change it; make it yours or root's");
  // Many systems give each user a group of their own, and let it write.
  const bool group_is_foreign = status->st_gid != ::getegid() && status->st_gid != 0;
  if ((status->st_mode & (group_is_foreign ? 022U : 002U)) != 0 && (status->st_mode & S_ISVTX) == 0)
    throw std::runtime_error("other users can change " + path + "; run: chmod go-w " + shell_word(path));
}

std::string check_programs() {
  std::string folder = program_directory();
  require_no_other_writer(folder);
  for (const std::string& name : program_files()) {
    const std::string path = child_path(folder, name);
    if (::access(path.c_str(), X_OK) != 0)
      throw std::runtime_error(path + " is missing or cannot be executed; put sbx's programs in one folder");
    require_no_other_writer(path);
  }
  return folder;
}

std::string check_folders() {
  const Environment environment = current_environment();
  const Places places = find_places(environment);
  for (const std::string& folder : {runtime_directory(environment), places.state}) {
    if (status_at(folder)) check_private_directory(folder);
  }
  for (const std::string& folder : {places.config, places.data}) require_no_other_writer(folder);
  return "only you can change sbx's folders";
}

std::string check_daemon() {
  const json::object reply = connect().call("daemon.status");
  const Fields status(reply);
  if (status.text("version") != SBX_VERSION)
    throw std::runtime_error("sbxd " + status.text("version") +
                             " is running, and this is sbxctl " SBX_VERSION
                             "; to replace it, run: sbxctl shutdown --when-idle");
  if (status.flag("outdated"))
    throw std::runtime_error(
        "the daemon is older than its programs; to replace it, run: sbxctl shutdown --when-idle");
  if (const std::string problem = status.text("ledgerProblem"); !problem.empty())
    throw std::runtime_error(problem);
  return "sbxd " SBX_VERSION ", process " + std::to_string(status.integer("pid")) +
         (status.integer("approvers") == 0 ? "; no approver is attached, such as sbxctl top or sbxctl approve"
                                           : "");
}

std::string check_sockets() {
  std::string folder = runtime_directory(current_environment());
  for (const Socket socket : {Socket::broker, Socket::admin}) {
    const std::string path = socket_path(folder, socket);
    if (!Client::connect_if_running(socket, current_environment()))
      throw std::runtime_error("nothing answers at " + path + "; end the daemon with: pkill -x sbxd");
    if (const auto status = status_at(path); status && (status->st_mode & 077U) != 0)
      throw std::runtime_error(path + " is open to other users; run: chmod 600 " + shell_word(path));
  }
  return folder;
}

std::string check_policy(const Arguments& arguments) {
  SessionRequest request = session_request(arguments);
  // Where no run could have its workspace, the user's own policy can still be checked.
  if (!request.name && !request.options.workspace &&
      is_within(find_places(request.environment).home, request.directory))
    request.options.workspace = runtime_directory(request.environment);
  const json::object reply = connect().call("policy.validate", to_json(request));
  const Fields policy(reply);
  const std::vector<std::string> files = policy.texts("files");
  for (const std::string& file : files) require_no_other_writer(file);
  std::vector<std::string> parts{"the profile " + policy.text("profile") +
                                 (files.empty() ? ", and no policy file" : ", with " + join(files, ", "))};
  for (const std::string& warning : policy.texts("warnings")) parts.push_back("warning: " + warning);
  if (!policy.texts("untrusted").empty())
    parts.emplace_back("a part of the project's policy waits for: sbxctl trust");
  return join(parts, "; ");
}

Check attempt(const char* subject, const std::function<std::string()>& check) {
  try {
    return {subject, true, check()};
  } catch (const std::exception& error) {
    return {subject, false, error.what()};
  }
}

}  // namespace

std::vector<Check> check_installation(const Arguments& arguments) {
  std::vector<Check> checks{attempt("programs", check_programs), attempt("folders", check_folders),
                            attempt("daemon", check_daemon)};
  checks.push_back(attempt("sockets", check_sockets));
  checks.push_back(attempt("policy", [&] { return check_policy(arguments); }));
  return checks;
}

}  // namespace sbx::ctl
