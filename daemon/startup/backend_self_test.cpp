#include "daemon/startup/backend_self_test.hpp"

#include <algorithm>
#include <boost/json/value.hpp>
#include <cstdlib>
#include "daemon/startup/probe_cases.hpp"
#include "daemon/startup/probe_run.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/system_error.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx {
namespace {

/// Returns why it does not work; empty if it does.
std::string try_backend(Backend& backend, const std::string& programs, std::vector<ProbeCase>& trials) {
  std::string scratch = "/tmp/sbx-doctor-XXXXXX";
  if (::mkdtemp(scratch.data()) == nullptr) throw SystemError(errno, "cannot make a folder in /tmp");
  std::string failure;
  try {
    prove_confinement(backend, scratch);
    trials = try_acts(backend, scratch, {programs + "/sbxd", act_option});
  } catch (const std::exception& error) {
    failure = error.what();
  }
  remove_tree(scratch);
  return failure;
}

json::object examine(Backend& backend, const std::string& programs) {
  std::vector<ProbeCase> trials;
  const std::string failure = try_backend(backend, programs, trials);
  json::array acts;
  for (const ProbeCase& trial : trials) {
    acts.push_back({{"act", trial.act},
                    {"allowed", trial.is_allowed},
                    {"succeeded", trial.succeeded},
                    {"seen", trial.was_seen},
                    {"worksBare", trial.works_bare}});
  }
  json::array findings;
  for (const Finding& finding : backend.examine(failure))
    findings.push_back(
        {{"problem", encode_bytes(finding.problem)}, {"remedy", encode_bytes(finding.remedy)}});
  const Abilities abilities = backend.abilities();
  return {{"name", backend.name()},           {"works", failure.empty()},
          {"failure", encode_bytes(failure)}, {"enforces", abilities.enforces},
          {"observes", abilities.observes},   {"weakerGuards", encode_bytes(abilities.weaker_guards)},
          {"trials", std::move(acts)},        {"findings", std::move(findings)}};
}

}  // namespace

json::object examine_backends(const std::string& programs) {
  json::array backends;
  for (const auto& backend : system_backends(programs)) backends.push_back(examine(*backend, programs));
  return {{"backends", std::move(backends)}};
}

}  // namespace sbx
