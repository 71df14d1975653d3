#include "daemon/sessions/state_folders.hpp"

#include "daemon/ledger/ledger.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/put_file.hpp"
#include "policy/lists.hpp"
#include "policy/path.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"

namespace sbx {

namespace {

std::string list_file(const DaemonPaths& paths) {
  return usual_state_folder(paths.places.home) + "/other-state-folders";
}

}  // namespace

std::string usual_state_folder(const std::string& home) { return find_places({{"HOME", home}}).state; }

void register_state_folder(const DaemonPaths& paths) {
  if (paths.places.state == usual_state_folder(paths.places.home)) return;
  const std::string list = try_read_file(list_file(paths)).value_or("");
  if (contains(split(list, '\0'), paths.places.state)) return;
  make_private_directory(parent_path(list_file(paths)));
  put_file(list_file(paths), list + paths.places.state + '\0', true);
}

void require_no_other_restrictions(const DaemonPaths& paths, const SessionRequest& request) {
  std::vector<std::string> folders = split(try_read_file(list_file(paths)).value_or(""), '\0');
  folders.push_back(usual_state_folder(paths.places.home));
  if (request.environment.contains("HOME")) folders.push_back(find_places(request.environment).state);
  for (const std::string& folder : folders) {
    if (folder.empty() || folder == paths.places.state) continue;
    const bool has_session = request.name && host_disk().exists(folder + "/sessions/" + *request.name);
    if ((!has_session && !host_disk().exists(child_path(folder, denials_marker))) ||
        real_path(folder) == real_path(paths.places.state))
      continue;
    throw PolicyError(printable((has_session ? "the session " + *request.name + " is" : "your denials are") +
                                " stored in " + folder + ", but this daemon uses " + paths.places.state +
                                "; run `sbxctl shutdown`, then start it with XDG_STATE_HOME=" +
                                parent_path(folder) + ", or remove that folder"));
  }
}

}  // namespace sbx
