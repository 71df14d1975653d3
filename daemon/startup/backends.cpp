#include "daemon/startup/backends.hpp"

#include "daemon/loop/log.hpp"
#include "daemon/startup/probe_run.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/shortage.hpp"
#include "policy/lists.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/rpc_error.hpp"

namespace sbx {

Backends::Backends(const DaemonPaths& paths) : all_(system_backends(paths.programs)), paths_(paths) {}

void Backends::prove(Backend& backend) {
  if (proven_.contains(&backend)) return;
  const std::string scratch = paths_.runtime_directory + "/probe";
  remove_tree(scratch);
  make_private_directory(scratch);
  prove_confinement(backend, scratch);
  remove_tree(scratch);
  // It will hold other sessions' output and homes, so it must be there to be hidden.
  if (!backend.abilities().guards_later_files) make_private_directory(real_path(paths_.places.data));
  proven_.insert(&backend);
  log_info("the back end " + backend.name() + " passed its probe");
}

Backend& Backends::choose(const std::optional<std::string>& name) {
  std::vector<std::string> names;
  std::vector<std::string> failures;
  for (const auto& backend : all_) {
    names.push_back(backend->name());
    if (name && *name != backend->name()) continue;
    try {
      prove(*backend);
      return *backend;
    } catch (const std::exception& error) {
      // A passing want must not put a session on a weaker back end for good.
      if (is_shortage(error)) throw;
      failures.push_back("the back end " + backend->name() + " does not work here: " + error.what());
      log_error(failures.back());
    }
  }
  if (failures.empty())
    failures.push_back("no back end \"" + name.value_or("") + "\"; there is: " + join(names, ", "));
  throw RpcError(Fault::backend_unavailable,
                 "nothing was run, because " + join(failures, "; ") + ". For the remedy, run: sbxctl doctor");
}

std::vector<std::string> objections_to_settings(const DaemonPaths& paths, const Backend& backend,
                                                const Policy& policy) {
  std::vector<std::string> found = paths.delegation.objections(policy.limits);
  if (policy.undo.enabled == true && !backend.abilities().keeps_changes)
    found.emplace_back("undo.enabled: it keeps nothing of what a run changes; remove the key");
  return found;
}

std::vector<std::string> objections(const DaemonPaths& paths, const Backend& backend, const Policy& policy) {
  std::vector<std::string> all = objections_to_settings(paths, backend, policy);
  append(all, backend.objections({policy.files, policy.network}));
  return all;
}

void require_consent(const Backend& backend, const Policy& policy, const std::string& policy_file) {
  const std::string weakness = backend.abilities().needs_consent;
  if (weakness.empty() || policy.fallback_backend == backend.name()) return;
  throw RpcError(Fault::backend_unavailable, "nothing was run, because only the back end " + backend.name() +
                                                 " works here, under which " + weakness +
                                                 ". To accept that, add this line to " + policy_file +
                                                 R"(: "fallbackBackend": ")" + backend.name() +
                                                 "\". For the other remedies, run: sbxctl doctor");
}

std::string explain_objections(const Backend& backend, const std::vector<std::string>& objections) {
  return "the back end " + backend.name() + " cannot enforce " + join(objections, "; nor ");
}

std::string futility_of(const Backend& backend, const Permission& permission) {
  const bool changes_a_file = permission.right == Right::write || permission.right == Right::remove;
  if (!changes_a_file || backend.abilities().guards_later_files || host_disk().exists(permission.target))
    return "";
  return "the back end " + backend.name() + " opens only what exists, so the user must create " +
         permission.target + " first";
}

}  // namespace sbx
