// tau-all-agent's sandbox.json: sandbox-runtime's keys and a few more, each of which replaces a default.

#include <array>

#include "policy/import/formats.hpp"
#include "policy/import/srt.hpp"

namespace sbx::importing {
namespace {

void read_mode(const JsonNode& node, SrtReader& reader) {
  if (node.as_string() != "interactive" && node.string != "non-interactive")
    node.fail("must be one of interactive, non-interactive");
  // Asking is our default, and saying so would undo strictAllowlist.
  if (node.string == "non-interactive") reader.draft.set_text("approvals.mode", node.string);
}

void read_temp(const JsonNode& node, SrtReader& reader) {
  reader.draft.set_flag("filesystem.sharedTemp", node.as_boolean());
}

void read_common_directory(const JsonNode& node, SrtReader& reader) {
  reader.draft.set_flag("filesystem.allowGitCommonDir", node.as_boolean());
}

constexpr auto tau_keys = std::to_array<SrtKey>({
    {"enabled", read_enabled},
    {"mode", read_mode},
    {"filesystem.allowTempDirs", read_temp},
    {"filesystem.allowGitCommonDir", read_common_directory},
});

/// tau's default denyRead needs no rules: our guards cover it.
void add_defaults(const JsonNode& root, Draft& draft) {
  const JsonNode* temp = find_in(root, "filesystem", "allowTempDirs");
  if (temp == nullptr || temp->boolean) {
    draft.set_flag("filesystem.sharedTemp", true);
    draft.wider("filesystem.allowTempDirs", "sharedTemp opens /var/tmp and /dev/shm as well as /tmp");
  }
  if (find_in(root, "filesystem", "denyWrite") == nullptr) {
    for (const char* secret : {".env", ".env.*", "*.pem", "*.key"}) draft.add("filesystem.denyWrite", secret);
  }
  if (find_in(root, "filesystem", "allowWrite") == nullptr) {
    draft.add("filesystem.allowWrite", ".");
    draft.narrower("filesystem.allowWrite", "of tau's default, only the workspace is taken, not the caches");
  }
  if (find_in(root, "network", "allowedDomains") == nullptr)
    draft.narrower("network.allowedDomains", "tau's default hosts are not taken; name those that you need");
}

}  // namespace

bool has_taus_own_keys(const JsonNode& root) {
  return has_any(root, {"enabled", "mode"}) || find_in(root, "filesystem", "allowTempDirs") != nullptr;
}

bool is_tau(const JsonNode& root) {
  if (has_taus_own_keys(root) || find_in(root, "filesystem", "allowGitCommonDir") != nullptr) return true;
  // sandbox-runtime itself refuses a file that leaves a list out.
  return has_any(root, {"filesystem", "network"}) && !is_srt_settings(root);
}

Imported import_tau(const JsonNode& root) {
  SrtReader reader{Draft("tau-all-agent", "read-only"), PathSyntax::globs_and_variables, tau_keys};
  reader.read(root);
  add_defaults(root, reader.draft);
  reader.draft.remark("other files", "tau lays a project's file over the global one; this is one file alone");
  reader.draft.remark("extends", "\"workspace\" adds the caches and a linked work tree's git directories");
  return reader.finish();
}

}  // namespace sbx::importing
