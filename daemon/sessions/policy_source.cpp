#include "daemon/sessions/policy_source.hpp"

#include <fcntl.h>
#include <algorithm>

#include "daemon/sessions/proxy_variables.hpp"
#include "daemon/sessions/state_folders.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/native.hpp"
#include "platform/posix/process.hpp"
#include "policy/json/json_node.hpp"
#include "policy/lists.hpp"
#include "policy/load/amendment.hpp"
#include "policy/load/narrowing.hpp"
#include "policy/load/profiles.hpp"
#include "policy/path.hpp"
#include "policy/policy_error.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"
#include "protocol/rpc/rpc_error.hpp"

namespace sbx {
namespace {

void add_once(std::vector<std::string>& list, const std::string& item) {
  if (!contains(list, item)) list.push_back(item);
}

std::optional<Document> read_document(const std::string& file, Layer layer) {
  const auto text = read_policy_file(file);
  return text ? std::optional(parse_document(*text, file, layer)) : std::nullopt;
}

constexpr const char* system_policy = "/etc/sbx/policy.json";

void add_system_policy(LoadedPolicy& loaded) {
  if (FileStatus status{}; ::stat(system_policy, &status) == 0 && status.st_uid != 0)
    return loaded.warnings.push_back(std::string(system_policy) + " is left out, since root does not own it");
  if (auto document = read_document(system_policy, Layer::locked))
    loaded.documents.push_back(std::move(*document));
}

/// A file that has appeared or gone counts as one that was or is empty.
std::vector<Document> without_widening(std::vector<Document> edited, const std::vector<Document>& earlier) {
  const auto twin_in = [](const std::vector<Document>& list, const Document& one) {
    const auto found = std::ranges::find_if(
        list, [&](const Document& other) { return other.file == one.file && other.layer == one.layer; });
    return found == list.end() ? std::nullopt : std::optional(*found);
  };
  for (const Document& old : earlier) {
    if (twin_in(edited, old)) continue;
    edited.emplace_back().file = old.file;
    edited.back().layer = old.layer;
  }
  for (Document& document : edited)
    document = without_widening(document, twin_in(earlier, document).value_or(Document()));
  std::vector<Document> ordered;
  for (std::size_t layer = 0; layer < Names<Layer>::list.size(); ++layer)
    std::ranges::copy_if(edited, std::back_inserter(ordered),
                         [&](const Document& one) { return one.layer == static_cast<Layer>(layer); });
  return ordered;
}

std::optional<Document> given_document(const SessionOptions& options, Layer layer) {
  if (options.policy_text) return parse_document(*options.policy_text, "the given policy", layer);
  if (!options.policy_file) return std::nullopt;
  if (auto document = read_document(*options.policy_file, layer)) return document;
  throw PolicyError("the policy " + printable(*options.policy_file) + " does not exist; check --policy");
}

}  // namespace

std::vector<std::string> LoadedPolicy::files() const {
  std::vector<std::string> names(documents.size());
  std::ranges::transform(documents, names.begin(), &Document::file);
  append(names, policy.profile_files);
  if (!project_file.empty()) names.push_back(project_file);
  return names;
}

PolicySource::PolicySource(const DaemonPaths& paths, const SessionRequest& request)
    : options_(request.options), profile_(options_.profile) {
  setting_.environment = request.environment;
  setting_.environment.emplace("HOME", paths.places.home);
  // The daemon's own places count too, so that a caller with another environment loses no rule or guard.
  const Places callers = find_places(setting_.environment);
  add_places(callers);
  add_places(paths.places);
  add_once(setting_.broker_secrets, usual_state_folder(paths.places.home));
  if (!paths.account_home.empty() && paths.account_home != "/" &&
      host_disk().is_directory(paths.account_home)) {
    add_once(setting_.homes, real_path(paths.account_home));
  }

  setting_.workspace = options_.workspace
                           ? real_path(*options_.workspace)
                           : default_workspace(host_disk(), real_path(request.directory), home());
  if (!host_disk().is_directory(setting_.workspace)) {
    throw RpcError(Fault::invalid_params, "the workspace " + setting_.workspace + " is not a directory");
  }
  options_.workspace = setting_.workspace;
  project_ = {paths.places.state, setting_.workspace};
  setting_.other_temporary_directories = escape_wildcards(paths.temporary_prefix) + "*";
  setting_.broker_sockets = {paths.runtime_directory, fallback_runtime_directory()};
  setting_.state_directory = real_path(paths.places.state);
  setting_.agents_folder = real_path(paths.places.data) + "/agents";
  // Those of `sbxctl agent`, where one project must not be able to change another's settings.
  if (request.name.value_or("").starts_with("agent-"))
    setting_.agents_folder += "/projects/" + hexadecimal(stable_hash(setting_.workspace), 16);
  setting_.client_program = paths.programs + "/sbxctl";
  setting_.broker_files = setting_.broker_sockets;
  for (const std::string& file : program_files())
    setting_.broker_files.push_back(child_path(paths.programs, file));
  // A command could otherwise leave its limits, or end the daemon.
  if (!paths.delegation.group.empty()) setting_.broker_files.emplace_back(control_group_mount);
  // Commands could otherwise write the rules of their own next session.
  for (const std::string& file : user_policies_) setting_.broker_files.push_back(file);
  setting_.broker_files.emplace_back(system_policy);
  setting_.preload_library = paths.preload_library();
  if (options_.policy_file) setting_.broker_files.push_back(*options_.policy_file);
}

void PolicySource::add_places(const Places& places) {
  add_once(setting_.homes, real_path(places.home));
  add_once(user_policies_, places.user_policy());
  add_once(setting_.profile_folders, places.config + "/profiles");
  for (const std::string& directory : {places.config, places.state, places.data})
    add_once(setting_.broker_secrets, directory);
}

bool PolicySource::agrees_with(const PolicySource& other, const Policy& policy) const {
  return options_ == other.options_ && proxy_settings(environment()) == proxy_settings(other.environment()) &&
         setting_.homes == other.setting_.homes && user_policies_ == other.user_policies_ &&
         std::ranges::all_of(policy.inputs, [&](const auto& input) {
           return variable(other.setting_.environment, input.first) == input.second;
         });
}

void PolicySource::require_profile(const std::string& name) const {
  find_profile(name, setting_.profile_folders, host_disk());
}

std::string PolicySource::stamp(const Policy& policy) const {
  std::string stamp = stamp_of(system_policy) + (options_.policy_file ? stamp_of(*options_.policy_file) : "");
  for (const std::string& file : user_policies_) stamp += stamp_of(file);
  for (const std::string& file : policy.profile_files) stamp += stamp_of(file);
  return stamp;
}

LoadedPolicy PolicySource::load(const LoadedPolicy* earlier) const {
  LoadedPolicy loaded;
  // Taken before the files are read, so that an edit meanwhile is seen the next time.
  const std::string stamp_before = stamp({});
  const auto add = [&](std::optional<Document> document) {
    if (document) loaded.documents.push_back(std::move(*document));
  };
  std::for_each(user_policies_.rbegin(), user_policies_.rend(),
                [&](const std::string& file) { add(read_document(file, Layer::user)); });
  add(given_document(options_, Layer::option));
  add_system_policy(loaded);
  if (earlier != nullptr) {
    loaded.documents = without_widening(std::move(loaded.documents), earlier->documents);
    loaded.policy.own_profiles = earlier->policy.own_profiles;
    loaded.warnings.emplace_back("a policy file was edited; what it now allows needs: sbxctl policy reload");
  }
  loaded.project = {workspace(), find_git_layout(host_disk(), workspace())};
  if (const auto identity = identity_of(AT_FDCWD, loaded.project.repository()))
    loaded.project.identity = identity->key;
  loaded.survey = survey_project(host_disk(), workspace(), home());
  loaded = resolve(std::move(loaded));
  loaded.stamp = stamp_before;
  for (const std::string& file : loaded.policy.profile_files) loaded.stamp += stamp_of(file);
  return loaded;
}

LoadedPolicy PolicySource::resolve(LoadedPolicy loaded) const {
  Setting setting = setting_;
  setting.git = loaded.project.git;
  setting.earlier_profiles = loaded.policy.own_profiles;
  setting.survey = loaded.survey;
  loaded.links = {};
  loaded.project_stamp = project_.stamp();
  auto project = project_.read();
  loaded.project_file = project ? project_.file() : "";
  loaded.untrusted = project && !project->trusted ? project->widening : std::vector<std::string>();
  std::vector<Document> documents = loaded.documents;
  if (project)
    documents.insert(std::ranges::find(documents, Layer::option, &Document::layer),
                     std::move(project->document));
  loaded.policy = resolve_policy(profile_, documents, setting, WatchedDisk(loaded.links));
  append(loaded.policy.warnings, loaded.warnings);
  SecretSearch(SecretSearch::far).add_to(loaded.secret_files, loaded.policy);
  guard_secret_files(loaded.policy, loaded.secret_files);
  return loaded;
}

LoadedPolicy PolicySource::load_narrowing(const SessionOptions& child, const LoadedPolicy* earlier) const {
  LoadedPolicy loaded;
  if (child.policy_file) loaded.stamp = stamp_of(*child.policy_file);
  require_narrowing(loaded.documents.emplace_back(given_document(child, Layer::child).value_or(Document())));
  if (earlier != nullptr)
    loaded.documents = without_widening(std::move(loaded.documents), earlier->documents);
  return resolve_narrowing(std::move(loaded));
}

LoadedPolicy PolicySource::resolve_narrowing(LoadedPolicy loaded) const {
  loaded.links = {};
  loaded.policy = sbx::resolve_narrowing(loaded.documents.front(), setting_, WatchedDisk(loaded.links));
  return loaded;
}

}  // namespace sbx
