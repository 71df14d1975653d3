#include "platform/seatbelt/log_entry.hpp"

#include <algorithm>
#include <array>

#include "policy/lists.hpp"
#include "policy/network/services.hpp"
#include "policy/path.hpp"
#include "policy/policy_error.hpp"
#include "policy/protection/protector.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx::seatbelt {
namespace {

constexpr auto npos = std::string_view::npos;

/// Each by the start of its name.
constexpr auto noisy_services = std::to_array<std::string_view>(
    {"com.apple.analyticsd", "com.apple.cfprefsd.", "com.apple.CoreServices.coreservicesd",
     "com.apple.coreservices.launchservicesd", "com.apple.diagnosticd", "com.apple.DiskArbitration.",
     "com.apple.distributed_notifications", "com.apple.logd", "com.apple.lsd.mapdb", "com.apple.networkd",
     "com.apple.PowerManagement.", "com.apple.SystemConfiguration.DNSConfiguration", "com.apple.tccd"});
constexpr auto noisy_paths =
    std::to_array<std::string_view>({"/dev/autofs_nowait", "/dev/dtracehelper", "/private/var/run/syslog"});
/// Beyond files, the network and services: those that a command fails without.
constexpr auto telling_operations = std::to_array<std::string_view>(
    {"appleevent-send", "authorization-right-obtain", "file-mount", "forbidden-exec-sugid",
     "forbidden-sandbox-reinit", "job-creation", "lsopen", "network-bind", "network-inbound", "signal"});

std::optional<std::string> kernel_message(std::string_view line) {
  try {
    const json::object object = parse_object(line);
    const json::value* process = object.if_contains("processID");
    const json::value* message = object.if_contains("eventMessage");
    // Any program can log the same words, but not as process 0.
    if (process == nullptr || !process->is_int64() || process->get_int64() != 0) return std::nullopt;
    if (message == nullptr || !message->is_string()) return std::nullopt;
    return std::string(message->get_string().data(), message->get_string().size());
  } catch (const RpcError&) {
    return std::nullopt;
  }
}

/// Removes and returns what comes before the separator, which goes too. Without one, it takes all.
std::string_view take_until(std::string_view& text, std::string_view separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + separator.size()));
  return taken;
}

std::optional<Access> access_of(std::string_view operation) {
  if (operation == "file-write-unlink") return Access::remove;
  if (operation.starts_with("file-write") || operation == "file-link") return Access::write;
  if (operation.starts_with("file-read") || operation.starts_with("process-exec")) return Access::read;
  return std::nullopt;
}

Violation judge_file(const std::string& path, Access access, const Confinement& confinement) {
  const FileRules::Place place = confinement.files.at(path);
  if (const Decision decision = place.decide(access); !decision.allowed)
    return file_violation(path, decision);
  const Components names = components_of(path);
  const auto name = NameSet(confinement.protection.project_names)
                        .find(names, components_of(confinement.protection.workspace).size());
  if (name && access != Access::read)
    return protection_violation(
        path, access, {ProtectedPath::Kind::project_file, path_of(names, name->end), "", code_origin});
  const FileRule* below = access == Access::read ? nullptr : place.leads_to(Effect::deny, access);
  return {
      Kind::file, std::string(name_of(access)), path,
      below != nullptr ? "on the way to " + below->describe() : "Seatbelt is stricter here than the rules"};
}

std::optional<Violation> judge_connection(std::string_view target, const NetworkRules& network) {
  if (target.starts_with('/')) {
    const NetworkDecision decision = network.decide_socket(target);
    return decision.allowed ? std::nullopt : std::optional(socket_violation(std::string(target), decision));
  }
  if (target.starts_with("remote:")) take_until(target, ":");
  const std::size_t colon = target.rfind(':');
  const auto port = parse_number<std::uint16_t>(target.substr(colon + 1));
  if (colon == npos || !port) return std::nullopt;
  if (const auto host = Host::parse(target.substr(0, colon)); host && host->is_local()) {
    const NetworkDecision decision = network.decide({*host, *port});
    if (!decision.allowed) return host_violation({*host, *port}, decision);
  }
  // The log mostly has `*` for the address.
  return Violation{Kind::network, "connect", std::string(target),
                   "a connection that does not use the proxy; if it is to a server on this machine, "
                   "allow localhost:" +
                       std::to_string(*port)};
}

Violation judge_server(std::string_view target, const NetworkRules& network) {
  const std::uint16_t port = parse_number<std::uint16_t>(target.substr(target.rfind(':') + 1)).value_or(0);
  const Destination local{*Host::parse("localhost"), port};
  const NetworkDecision decision = network.decide(local);
  const std::string why =
      "on macOS a server needs " + local.text() + " allowed, since other machines may reach it";
  if (port == 0 || decision.allowed) return {Kind::network, "listen", std::string(target), why};
  Violation violation = host_violation(local, decision);
  if (violation.obstacle == Obstacle::no_rule) violation.rule = why;
  return violation;
}

bool asks_resolver(const LogEntry& entry) {
  return entry.target == "/private/var/run/mDNSResponder" ||
         (entry.operation == "mach-lookup" && entry.target.starts_with("com.apple.dnssd."));
}

std::optional<Violation> judge_service(std::string_view target, const NetworkRules& network) {
  const std::string name(take_until(target, " "));
  try {
    check_service_name(name, false);
  } catch (const PolicyError&) {
    // The command chose this name, and a grant for it could be a pattern.
    return std::nullopt;
  }
  const NetworkDecision decision = network.decide_service(name);
  return decision.allowed ? std::nullopt : std::optional(service_violation(name, decision));
}

std::optional<Violation> judge(const LogEntry& entry, const Confinement& confinement) {
  // No grant is offered, since a look-up can carry data past the proxy.
  if (asks_resolver(entry))
    return Violation{Kind::network, "resolve", "a host's name",
                     "the program does not use the proxy; set it up with $https_proxy"};
  if (entry.operation == "file-clone")
    return Violation{Kind::system, "clone", entry.target, "it may hold what cannot be read; copy it instead"};
  if (entry.operation.starts_with("forbidden-link-priv"))
    return Violation{Kind::system, "link", entry.target,
                     "the new name would allow more than the old; copy it instead"};
  if (entry.operation == "network-bind" || entry.operation == "network-inbound")
    return judge_server(entry.target, confinement.network);
  if (const auto access = access_of(entry.operation)) {
    if (!entry.target.starts_with('/') || contains(split(entry.target, '/'), "..")) return std::nullopt;
    return judge_file(tidy_path(entry.target), *access, confinement);
  }
  if (entry.operation == "network-outbound") return judge_connection(entry.target, confinement.network);
  if (entry.operation == "mach-lookup") return judge_service(entry.target, confinement.network);
  return Violation{Kind::system, entry.operation, entry.target, "not possible in the sandbox"};
}

}  // namespace

std::optional<LogEntry> read_log_entry(std::string_view line) {
  // [N duplicate reports for ]Sandbox: PROGRAM(PID) deny(N) OPERATION[ TARGET]\nTAG
  const auto message = kernel_message(line);
  // A path can hold lines of its own, but the tag comes after it.
  const std::size_t last_line = message ? message->rfind('\n') : npos;
  if (last_line == npos) return std::nullopt;
  std::string_view rest = std::string_view(*message).substr(0, last_line);
  std::string_view repeats = take_until(rest, "Sandbox: ");
  const auto count =
      repeats.empty() ? 1 : parse_number<std::int32_t>(take_until(repeats, " duplicate report"));
  const std::string_view caller = take_until(rest, ") deny(");
  const std::size_t bracket = caller.rfind('(');
  const auto pid = parse_number<int>(caller.substr(bracket + 1));
  take_until(rest, ") ");
  const std::string_view operation = take_until(rest, " ");
  if (!count || *count < 1 || bracket == npos || !pid || operation.empty()) return std::nullopt;
  return LogEntry{message->substr(last_line + 1),
                  std::string(caller.substr(0, bracket)),
                  *pid,
                  std::string(operation),
                  std::string(rest),
                  *count};
}

bool matters_only_on_failure(const LogEntry& entry) {
  return asks_resolver(entry) || entry.operation == "file-clone" ||
         entry.operation.starts_with("forbidden-link-priv");
}

bool is_noise(const LogEntry& entry) {
  if (matters_only_on_failure(entry)) return false;
  const std::string& target = entry.target;
  if (entry.operation == "mach-lookup")
    return std::ranges::any_of(noisy_services,
                               [&](std::string_view name) { return target.starts_with(name); });
  const auto access = access_of(entry.operation);
  if (!access && entry.operation != "network-outbound") return !contains(telling_operations, entry.operation);
  return contains(noisy_paths, target) ||
         (access == Access::read &&
          (target.ends_with("/.CFUserTextEncoding") || target.find("/.GlobalPreferences") != npos));
}

std::optional<Violation> violation_of(const LogEntry& entry, const Confinement& confinement) {
  auto violation = is_noise(entry) ? std::nullopt : judge(entry, confinement);
  if (!violation) return std::nullopt;
  violation->program = entry.program;
  violation->pid = entry.pid;
  violation->count = entry.count;
  violation->evidence = Evidence::log;
  return violation;
}

}  // namespace sbx::seatbelt
