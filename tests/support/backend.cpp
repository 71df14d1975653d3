#include "tests/support/backend.hpp"

#include "platform/posix/places.hpp"
#include "platform/posix/process.hpp"
#include "tests/support/system.hpp"

namespace sbx::test {
namespace {

std::string named_backend() { return variable(current_environment(), "SBX_TEST_BACKEND"); }

}  // namespace

Words backend_options() { return named_backend().empty() ? Words{} : Words{"--backend", named_backend()}; }
std::string backend() { return named_backend().empty() ? best_backend() : named_backend(); }
bool sees_refusals() { return backend() == "warden"; }
bool uses_mounts() { return backend() == "bubblewrap"; }
Words unless_mounts(const Words& cases) { return uses_mounts() ? Words{} : cases; }
std::string pretended_host() { return variable(current_environment(), "SBX_TEST_HOST"); }

}  // namespace sbx::test
