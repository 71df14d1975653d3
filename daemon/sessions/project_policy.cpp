#include "daemon/sessions/project_policy.hpp"

#include <fcntl.h>

#include <cstdio>

#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/native.hpp"
#include "platform/posix/put_file.hpp"
#include "policy/json/json_node.hpp"
#include "policy/load/narrowing.hpp"
#include "policy/path.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/rpc_error.hpp"

namespace sbx {

std::optional<std::string> read_policy_file(const std::string& file) {
  if (auto text = host_disk().read(file, max_policy_bytes + 1)) return text;
  std::string above = parent_path(file);
  while (!host_disk().exists(above)) above = parent_path(above);
  // Its rules may be on a disk that is not mounted, or in a folder of dotfiles that was moved.
  if (FileStatus status{}; ::stat(above.c_str(), &status) != 0)
    throw PolicyError(printable(above) + " is a broken link, so " + printable(file) +
                      " cannot be read; fix the link or remove it");
  return std::nullopt;
}

ProjectPolicy::ProjectPolicy(const std::string& state_directory, std::string workspace)
    : workspace_(std::move(workspace)),
      file_(child_path(workspace_, ".sbx/policy.json")),
      trust_file_(state_directory + "/trusted/" + hexadecimal(stable_hash(workspace_), 16)) {}

/// The whole content is kept, so trust rests on no hash.
std::string ProjectPolicy::record_of(const std::string& content) const {
  return "sbx trust 1\n" + shell_word(workspace_) + "\n" + content;
}

std::string ProjectPolicy::stamp() const { return stamp_of(file_) + stamp_of(trust_file_); }

std::optional<ProjectPolicy::Reading> ProjectPolicy::read() const {
  const auto content = read_policy_file(file_);
  if (!content) return std::nullopt;
  Document whole = parse_document(*content, file_, Layer::project);
  Narrowing part = narrowing_part(whole);
  // The user is shown only "open" as widening, so "allowlist" must not switch on what they have turned off.
  whole.only_narrows = whole.network_mode != NetworkMode::open;
  whole.commands.mode_only_narrows = whole.commands.mode != CommandMode::raw;
  const bool trusted = try_read_file(trust_file_) == record_of(*content);
  return Reading{*content, trusted, std::move(trusted ? whole : part.document), std::move(part.left_out)};
}

void ProjectPolicy::trust(const std::string& content) const {
  const auto present = read();
  if (!present || present->content != content)
    throw RpcError(Fault::stale_policy, file_ + " has changed since it was shown; run sbxctl trust again");
  make_private_directory(parent_path(trust_file_));
  put_file(trust_file_, record_of(content), true);
}

}  // namespace sbx
