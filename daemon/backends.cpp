#include "daemon/backends.hpp"

#include "daemon/log.hpp"
#include "platform/posix/files.hpp"
#include "policy/text.hpp"
#include "protocol/rpc_error.hpp"

namespace sbx {

Backends::Backends(const std::string& programs, const std::string& runtime_directory)
    : all_(system_backends(programs)), scratch_(runtime_directory + "/probe") {}

void Backends::prove(Backend& backend) {
  if (proven_.contains(&backend)) return;
  remove_tree(scratch_);
  make_private_directory(scratch_);
  prove_confinement(backend, scratch_);
  remove_tree(scratch_);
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
      failures.push_back("the back end " + backend->name() + " does not work here: " + error.what());
      log_error(failures.back());
    }
  }
  if (failures.empty())
    failures.push_back("no back end \"" + name.value_or("") + "\"; there is: " + join(names, ", "));
  throw RpcError(Fault::backend_unavailable, "nothing was run, because " + join(failures, "; "));
}

}  // namespace sbx
