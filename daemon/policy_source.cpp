#include "daemon/policy_source.hpp"

#include <algorithm>

#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "policy/json_node.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"
#include "protocol/rpc_error.hpp"

namespace sbx {
namespace {

void add_once(std::vector<std::string>& list, const std::string& item) {
  if (std::ranges::find(list, item) == list.end()) list.push_back(item);
}

std::string stamp_of(const std::string& file) {
  FileStatus status{};
  if (::stat(file.c_str(), &status) != 0) return "none;";
  return std::to_string(status.st_ino) + " " + std::to_string(status.st_size) + " " +
         std::to_string(status.st_ctim.tv_sec) + "." + std::to_string(status.st_ctim.tv_nsec) + ";";
}

}  // namespace

PolicySource::PolicySource(const Site& site, const SessionRequest& request) : options_(request.options) {
  setting_.environment = request.environment;
  setting_.environment.emplace("HOME", site.places.home);
  // The daemon's own places count too, so that a caller with another environment loses no rule or guard.
  const Places callers = find_places(setting_.environment);
  add_places(callers);
  add_places(site.places);
  if (!site.account_home.empty() && site.account_home != "/" && host_disk().is_directory(site.account_home)) {
    add_once(setting_.homes, real_path(site.account_home));
  }

  setting_.workspace = options_.workspace
                           ? real_path(*options_.workspace)
                           : default_workspace(host_disk(), real_path(request.directory), home());
  if (!host_disk().is_directory(setting_.workspace)) {
    throw RpcError(Fault::invalid_params, "the workspace " + setting_.workspace + " is not a directory");
  }
  options_.workspace = setting_.workspace;
  setting_.other_temporary_directories = escape_wildcards(site.temporary_prefix) + "*";
  setting_.broker_files = {site.runtime_directory, fallback_runtime_directory(), site.programs + "/sbxd",
                           site.programs + "/sbxctl", site.programs + "/sbx-warden"};
  // Commands could otherwise write the rules of their own next session.
  for (const std::string& file : user_policies_) setting_.broker_files.push_back(file);
  if (options_.policy_file) setting_.broker_files.push_back(*options_.policy_file);
}

void PolicySource::add_places(const Places& places) {
  add_once(setting_.homes, real_path(places.home));
  add_once(user_policies_, places.user_policy());
  for (const std::string& directory : {places.config, places.state, places.data})
    add_once(setting_.broker_secrets, directory);
}

bool PolicySource::agrees_with(const PolicySource& other, const Policy& policy) const {
  return options_ == other.options_ && setting_.homes == other.setting_.homes &&
         user_policies_ == other.user_policies_ && std::ranges::all_of(policy.inputs, [&](const auto& input) {
           return variable(other.setting_.environment, input.first) == input.second;
         });
}

std::string PolicySource::stamp() const {
  std::string stamp = options_.policy_file ? stamp_of(*options_.policy_file) : "";
  for (const std::string& file : user_policies_) stamp += stamp_of(file);
  return stamp;
}

LoadedPolicy PolicySource::load() const {
  LoadedPolicy loaded{{}, {}, stamp()};
  std::vector<Document> documents;
  const auto read = [&](const std::string& file, Layer layer) {
    const auto text = host_disk().read(file, max_policy_bytes + 1);
    if (text) documents.push_back(parse_document(*text, file, layer));
    if (text) loaded.files.push_back(file);
    return text.has_value();
  };
  std::for_each(user_policies_.rbegin(), user_policies_.rend(),
                [&](const std::string& file) { read(file, Layer::user); });
  if (options_.policy_text)
    documents.push_back(parse_document(*options_.policy_text, "the given policy", Layer::option));
  if (options_.policy_file && !read(*options_.policy_file, Layer::option)) {
    throw PolicyError("the policy " + printable(*options_.policy_file) + " does not exist; check --policy");
  }
  // Until it can be trusted or not, a project's policy can be neither followed nor passed over.
  if (const std::string project = workspace() + "/.sbx/policy.json"; host_disk().exists(project)) {
    throw PolicyError(printable(project) +
                      ": this release of sbx does not read projects' policies, and will not " +
                      "ignore one; move it away and give it with --policy");
  }
  Setting setting = setting_;
  setting.git = find_git_layout(host_disk(), workspace());
  loaded.policy = resolve_policy(options_.profile, documents, setting, host_disk());
  return loaded;
}

}  // namespace sbx
