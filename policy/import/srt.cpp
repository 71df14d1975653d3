#include "policy/import/srt.hpp"

#include <array>
#include <cmath>
#include <cstddef>

#include "policy/catalogue/catalogue.hpp"
#include "policy/import/formats.hpp"
#include "policy/import/request_rules.hpp"
#include "policy/network/services.hpp"
#include "policy/pasted_text.hpp"
#include "policy/path.hpp"
#include "policy/policy_error.hpp"
#include "policy/shell/word.hpp"
#include "policy/wildcard.hpp"

namespace sbx::importing {
namespace {

void read_section(const JsonNode& node, const std::string& prefix, SrtReader& reader);

void read_subsection(const JsonNode& node, SrtReader& reader) { read_section(node, node.key + ".", reader); }

void read_paths(const JsonNode& node, SrtReader& reader) {
  add_paths(reader.draft, "filesystem." + node.key, node, reader.syntax);
}

void read_domains(const JsonNode& node, SrtReader& reader) {
  for (const JsonNode& item : node.as_list())
    add_host(reader.draft, "network." + node.key, item, item.as_string());
  if (node.key == "allowedDomains" && !node.children.empty())
    reader.draft.narrower(node.path, "a name that leads to a private address needs that address allowed too");
}

void read_denied_addresses(const JsonNode& node, SrtReader& reader) {
  for (const JsonNode& item : node.as_list())
    add_host(reader.draft, "network.deniedDomains", item, item.as_string());
  if (!node.children.empty())
    reader.draft.narrower(node.path, "as deniedDomains, these are also refused when allowed by address");
}

void read_sockets(const JsonNode& node, SrtReader& reader) {
  const bool plain = reader.syntax == PathSyntax::globs;
  add_paths(reader.draft, "network.allowUnixSockets", node, plain ? PathSyntax::literal : reader.syntax);
  if (!node.children.empty())
    reader.draft.wider(node.path, "sbx opens these sockets on Linux too, where sandbox-runtime ignores them");
}

void read_services(const JsonNode& node, SrtReader& reader) {
  for (const std::string& name : node.as_strings()) {
    try {
      check_service_name(name, true);
      reader.draft.add("network.allowMachLookup", name);
    } catch (const PolicyError& error) {
      reader.draft.no_equivalent(node.path, std::string("left out; ") + error.what());
    }
  }
}

void read_strict_allowlist(const JsonNode& node, SrtReader& reader) {
  if (!node.as_boolean()) return;
  reader.draft.set_text("approvals.mode", "non-interactive");
  reader.draft.narrower(node.path, "sbx then asks about nothing, files included");
}

void read_ignored(const JsonNode& node, SrtReader& reader) {
  for (const JsonNode& command : node.as_object()) {
    for (const std::string& target : command.as_strings())
      reader.draft.add("ignoreViolations." + command.key, target);
  }
}

/// The member `key` of one entry under `credentials`.
const JsonNode& subject_of(const JsonNode& entry, const std::string& key) {
  static_cast<void>(entry.as_object());
  const JsonNode* subject = entry.find(key);
  const JsonNode* mode = entry.find("mode");
  if (subject == nullptr || mode == nullptr) entry.fail("must have the keys " + key + " and mode");
  if (mode->as_string() != "deny" && mode->string != "mask") mode->fail("must be one of deny, mask");
  if (subject->as_string().empty()) subject->fail("must not be empty");
  if (const std::string flaw = key == "name" ? flaw_in_denied_variable(subject->string) : ""; !flaw.empty())
    subject->fail(flaw);
  return *subject;
}

/// Without hosts of its own, a secret goes to all that are allowed.
std::vector<std::string> allow_injection(const JsonNode& entry, SrtReader& reader) {
  const JsonNode* hosts =
      entry.find("injectHosts") != nullptr ? entry.find("injectHosts") : reader.allowed_domains;
  if (hosts == nullptr) return {};
  for (const JsonNode& host : hosts->as_list())
    add_host(reader.draft, "credentials.allowWrite", host, host.as_string());
  return hosts->as_strings();
}

void read_credential_files(const JsonNode& node, SrtReader& reader) {
  for (const JsonNode& entry : node.as_list()) {
    const JsonNode& path = subject_of(entry, "path");
    const auto is_it = [&](const SettingsFile& file) { return file.path == path.string; };
    const bool is_masked = entry.require("mode").string == "mask";
    if (is_masked && std::ranges::any_of(catalogue().settings, is_it)) {
      allow_injection(entry, reader);
      continue;
    }
    if (is_masked)
      reader.draft.narrower(entry.path,
                            "hidden, because sbx cannot tell that it would find this file's secret");
    add_path(reader.draft, "filesystem.denyRead", path, path.string, reader.syntax);
  }
}

void read_credential_variables(const JsonNode& node, SrtReader& reader) {
  for (const JsonNode& entry : node.as_list()) {
    const std::string& name = subject_of(entry, "name").string;
    const auto hosts =
        entry.require("mode").string == "mask" ? allow_injection(entry, reader) : std::vector<std::string>();
    if (hosts.empty()) reader.draft.add("env.deny", name);
    for (const std::string& host : hosts) add_host(reader.draft, "credentials.env." + name, entry, host);
  }
}

void drop_local_binding(const JsonNode& node, SrtReader& reader) {
  if (node.as_boolean())
    reader.draft.no_equivalent(node.path, "name the host's ports in network.allowLocalPorts to reach them");
}

void refuse_proxy(const JsonNode& node, SrtReader& reader) {
  reader.draft.cannot_enforce(node, "traffic does not pass this proxy or filter");
}

void refuse_if_on(const JsonNode& node, SrtReader& reader) {
  if (node.type == JsonNode::Type::list ? !node.children.empty() : node.as_boolean())
    reader.draft.cannot_enforce(node, "its proxy judges hosts, and not what passes to and from them");
}

void read_parent_proxy(const JsonNode& node, SrtReader& reader) {
  reader.draft.wider_if_reviewed(node,
                                 "sbx passes traffic on to the proxy in HTTPS_PROXY and HTTP_PROXY instead");
}

void read_default(const JsonNode& node, SrtReader& reader) {
  if (node.as_string() != "deny" && node.string != "allow") node.not_one_of({"deny", "allow"});
  if (node.string == "allow") reader.draft.narrower(node.path, "what no list allows stays refused");
}

void read_local_ports(const JsonNode& node, SrtReader& reader) {
  for (const JsonNode& item : node.as_list()) {
    const double port = item.as_number(1, 65535);
    if (port != std::floor(port)) item.fail("must be a whole number");
    reader.draft.add("network.allowedDomains", "localhost:" + std::to_string(static_cast<int>(port)));
  }
  if (!node.children.empty())
    reader.draft.wider(node.path, "sbx opens these ports on Linux too, where sandbox-runtime ignores them");
}

using Ruling = RequestRules::Ruling;

constexpr auto srt_keys = std::to_array<SrtKey>({
    {"$schema", [](const JsonNode& node, SrtReader&) { static_cast<void>(node.as_string()); }},
    {"default", read_default},
    {"filesystem", read_subsection},
    {"filesystem.default", read_default},
    {"filesystem.allowRead", read_paths},
    {"filesystem.allowWrite", read_paths},
    {"filesystem.denyRead", read_paths},
    {"filesystem.denyWrite", read_paths},
    {"filesystem.allowGitConfig", drop_allowance},
    {"filesystem.disabled", drop_allowance},
    {"network", read_subsection},
    {"network.default", read_default},
    {"network.allowRead", read_requests<Ruling::allow, false>},
    {"network.allowWrite", read_requests<Ruling::allow>},
    {"network.askRead", read_requests<Ruling::ask>},
    {"network.askWrite", read_requests<Ruling::ask, false>},
    {"network.denyRead", read_requests<Ruling::deny>},
    {"network.denyWrite", read_requests<Ruling::deny, false>},
    {"network.ruleCallbacks", drop_mechanism},
    {"network.allowLocalPorts", read_local_ports},
    {"network.allowPlaintextHeaderSet", drop_allowance},
    {"network.ambiguousRequestTarget", drop_mechanism},
    {"network.stripResponseHeaders", refuse_if_on},
    {"network.refuseOpaqueTunnels", refuse_if_on},
    {"network.requireHostMatch", refuse_if_on},
    {"network.allowedDomains", read_domains},
    {"network.deniedDomains", read_domains},
    {"network.deniedResolvedAddresses", read_denied_addresses},
    {"network.deniedDomainReasons", drop_mechanism},
    {"network.strictAllowlist", read_strict_allowlist},
    {"network.allowUnixSockets", read_sockets},
    {"network.allowAllUnixSockets", drop_allowance},
    {"network.allowLocalBinding", drop_local_binding},
    {"network.allowMachLookup", read_services},
    {"network.httpProxyPort", refuse_proxy},
    {"network.socksProxyPort", refuse_proxy},
    {"network.mitmProxy", refuse_proxy},
    {"network.parentProxy", read_parent_proxy},
    {"network.filterRequest", refuse_proxy},
    {"network.tlsTerminate", drop_mechanism},
    {"credentials", read_subsection},
    {"credentials.files", read_credential_files},
    {"credentials.envVars", read_credential_variables},
    {"credentials.allowPlaintextInject", drop_allowance},
    {"credentials.awsPairs", drop_mechanism},
    {"credentials.sigv4", drop_mechanism},
    {"ignoreViolations", read_ignored},
    {"enableWeakerNestedSandbox", drop_allowance},
    {"enableWeakerNetworkIsolation", drop_allowance},
    {"allowNestedUserNamespaces", drop_allowance},
    {"allowAppleEvents", drop_allowance},
    {"allowPty", drop_mechanism},
    {"mandatoryDenySearchDepth", drop_mechanism},
    {"ripgrep", drop_mechanism},
    {"seccomp", drop_mechanism},
    {"bwrapPath", drop_mechanism},
    {"socatPath", drop_mechanism},
    {"javaAgentJarPath", drop_mechanism},
    {"windows", drop_mechanism},
    {"git", drop_mechanism},
});

void read_section(const JsonNode& node, const std::string& prefix, SrtReader& reader) {
  std::vector<SrtKey> keys(srt_keys.begin(), srt_keys.end());
  keys.insert(keys.end(), reader.extra_keys.begin(), reader.extra_keys.end());
  std::vector<std::string> names;
  for (const SrtKey& key : keys) {
    if (key.path.starts_with(prefix) && key.path.find('.', prefix.size()) == std::string_view::npos)
      names.emplace_back(key.path.substr(prefix.size()));
  }
  for (const JsonNode& child : node.as_object()) {
    if (std::ranges::find(names, child.key) == names.end()) {
      reader.draft.unknown_key(child, names);
    } else {
      std::ranges::find(keys, prefix + child.key, &SrtKey::path)->read(child, reader);
    }
  }
}

/// Whether two rules overlap depends on the workspace and on links, so this goes by the lists alone.
void note_precedence(const JsonNode& settings, Draft& draft) {
  const auto filled = [&](const char* key) {
    const JsonNode* list = find_in(settings, "filesystem", key);
    return list != nullptr && !list->children.empty();
  };
  if (!filled("denyRead")) return;
  if (filled("allowWrite"))
    draft.wider("allowWrite", "inside a denyRead path it gives reading too, unlike on macOS there");
  if (filled("allowRead")) draft.narrower("allowRead", "it beats a denyRead only if it lies deeper");
}

/// npm's logs yield to a denial of reading. Where home is, and so what lies above it, is not known here.
void add_default_writes(const JsonNode& root, Draft& draft) {
  const auto may_cover_logs = [](const JsonNode& entry) {
    const std::string& path = (entry.type == JsonNode::Type::object ? entry.require("path") : entry).string;
    return path.starts_with('/') || path.find("..") != std::string::npos || has_wildcard(path) ||
           is_within("/.npm/_logs", tidy_path("/" + path.substr(path.starts_with('~') ? 1 : 0)));
  };
  draft.add("filesystem.allowWrite", "/tmp/claude");
  if (std::ranges::none_of(root.require("filesystem").require("denyRead").children, may_cover_logs))
    draft.add("filesystem.allowWrite", "~/.npm/_logs");
  draft.narrower("~/.claude/debug", "it is not opened, since Claude Code's logs there may hold secrets");
}

Imported convert(const JsonNode& root, Review review) {
  SrtReader reader{Draft("sandbox-runtime", "read-only", review), PathSyntax::globs, {}};
  reader.read(root);
  add_default_writes(root, reader.draft);
  return reader.finish();
}

}  // namespace

void SrtReader::read(const JsonNode& settings) {
  draft.set_flag("filesystem.denyWriteWins", true);
  draft.set_text("network.mode", "allowlist");
  allowed_domains = find_in(settings, "network", "allowedDomains");
  read_section(settings, "", *this);
  note_precedence(settings, draft);
  draft.wider("built-in guards",
              "sandbox-runtime keeps .gitmodules, .ripgreprc, .gitconfig and shell start-up files read-only "
              "throughout the project; name them in denyWrite");
  draft.remark("relative paths", "they start at the workspace, wherever the command runs");
}

Imported SrtReader::finish() {
  requests.withdraw_allowances(draft);
  return draft.finish();
}

bool has_srts_own_keys(const JsonNode& root) {
  constexpr std::string_view shared =
      "$schema filesystem filesystem.allowRead filesystem.allowWrite filesystem.denyRead "
      "filesystem.denyWrite "
      "network network.allowedDomains network.deniedDomains network.allowLocalPorts network.allowUnixSockets "
      "network.allowMachLookup credentials ignoreViolations";
  return std::ranges::any_of(srt_keys, [&](const SrtKey& key) {
    const std::size_t dot = key.path.find('.');
    const JsonNode* node = dot == std::string_view::npos
                               ? root.find(key.path)
                               : find_in(root, key.path.substr(0, dot), key.path.substr(dot + 1));
    return node != nullptr && !is_among(key.path, shared);
  });
}

void drop_allowance(const JsonNode& node, SrtReader& reader) {
  if (node.as_boolean()) reader.draft.no_equivalent(node.path, "left out; sbx has no such exception");
}

void drop_mechanism(const JsonNode& node, SrtReader& reader) {
  reader.draft.no_equivalent(node.path, "left out; it sets up a part that sbx does not have");
}

void read_enabled(const JsonNode& node, SrtReader& reader) {
  if (!node.as_boolean()) reader.draft.narrower(node.path, "the sandbox is off there; sbx always confines");
}

Imported import_srt(const JsonNode& root) { return convert(root, Review::follows); }

}  // namespace sbx::importing

namespace sbx {

bool is_srt_settings(const JsonNode& root) {
  const auto has = [&](const char* section, const char* key) {
    return importing::find_in(root, section, key) != nullptr;
  };
  return root.find("version") == nullptr && has("network", "allowedDomains") &&
         has("network", "deniedDomains") && has("filesystem", "denyRead") &&
         has("filesystem", "allowWrite") && has("filesystem", "denyWrite");
}

Imported import_srt_settings(const JsonNode& root) {
  return importing::convert(root, importing::Review::none);
}

}  // namespace sbx
