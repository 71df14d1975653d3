#include <stdexcept>
#include "daemon/startup/probe_run.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"

namespace sbx {

void prove_confinement(Backend& backend, const std::string& scratch) {
  const std::string directory = real_path(scratch);
  make_private_directory(directory + "/open");
  const FileRules rules({probe_rule("/", Effect::allow, Access::read),
                         probe_rule(directory + "/open", Effect::allow, Access::write)});
  const ProbeRun run = run_probe(
      backend, {rules}, {{"/bin/sh", "-c", "echo > forbidden; echo > open/allowed; true"}, {}, directory});
  if (host_disk().exists(directory + "/forbidden")) throw std::runtime_error("a forbidden write succeeded");
  if (!host_disk().exists(directory + "/open/allowed")) throw std::runtime_error("an allowed write failed");
  if (backend.abilities().sees_every_refusal && !run.saw_refusal)
    throw std::runtime_error("a refusal went unreported");
}

}  // namespace sbx
