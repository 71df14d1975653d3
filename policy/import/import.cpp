#include "policy/import/import.hpp"

#include <string>
#include "policy/import/formats.hpp"

namespace sbx::importing {
namespace {

Imported import_any(const JsonNode& root) {
  if (is_pi(root)) return import_pi(root);
  if (is_claude_code(root)) return import_claude_code(root);
  if (is_botmux(root)) return import_botmux(root);
  if (has_any(root, {"version", "extends"}))
    root.fail("has a version or extends, as sbx's own policies do; check it with `sbxctl policy validate`");
  if (is_tau(root)) return import_tau(root);
  if (is_srt_settings(root)) return import_srt(root);
  root.fail(
      "unknown format; sbx imports the settings of sandbox-runtime, Claude Code, "
      "tau-all-agent, botmux and pi-better-background-tasks");
}

}  // namespace
}  // namespace sbx::importing

namespace sbx {

std::string other_tool_of(const JsonNode& root) {
  if (importing::is_pi(root)) return "pi-better-background-tasks";
  if (importing::is_claude_code(root)) return "Claude Code";
  if (importing::is_botmux(root)) return "botmux";
  if (importing::has_any(root, {"version", "extends"})) return "";
  if (importing::has_taus_own_keys(root)) return "tau-all-agent";
  return importing::has_srts_own_keys(root) ? "sandbox-runtime, but without some of its lists" : "";
}

Imported import_policy(const JsonNode& root) { return importing::import_any(root); }

}  // namespace sbx
