#include "platform/seatbelt/profile.hpp"

#include <algorithm>

#include "platform/seatbelt/direct_reach.hpp"
#include "platform/seatbelt/protected_names.hpp"
#include "policy/files/takes_away.hpp"
#include "policy/lists.hpp"
#include "policy/load/profiles.hpp"
#include "policy/network/services.hpp"
#include "policy/path.hpp"
#include "policy/protection/protection.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx::seatbelt {
namespace {

/// `deny default` leaves some operations open, among them a look at another process's arguments and
/// environment, and two commands of `fcntl` that change a file through a descriptor that only reads.
constexpr std::string_view process_statements = R"((allow process-fork)
(allow signal (target same-sandbox))
(deny process-info* process-info-pidinfo (with no-log))
(allow process-info* process-info-pidinfo (target same-sandbox))
(allow mach-priv-task-port (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs") (with no-log))
(allow sysctl-write (sysctl-name "kern.grade_cputype") (sysctl-name "kern.tcsm_enable"))
(deny system-fcntl (fcntl-command 80 110) (with no-log))
(allow ipc-posix-sem ipc-posix-shm)
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow system-socket (socket-domain AF_UNIX) (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))
)";

/// /dev/fd only copies descriptors. The extension comes with a terminal that the command has made itself.
constexpr std::string_view device_statements = R"((allow pseudo-tty)
(allow file-ioctl (subpath "/dev"))
(allow file-read* file-write*
  (subpath "/dev/fd")
  (require-all (regex "^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
)";

FileRule built_in(std::string pattern, Effect effect, Access access, std::string origin) {
  const Rank rank = effect == Effect::deny ? Rank::locked : Rank::ordinary;
  return {std::move(pattern), effect, access, rank, Layer::profile, std::move(origin)};
}

bool is_session_temp(const FileRule& rule) {
  return rule.rank == Rank::essential && rule.concerns(Access::write) && !is_within(rule.pattern, "/dev");
}

void add_rules(FileRules& rules, const std::vector<FileRule>& more) {
  std::vector<FileRule> all = rules.list();
  append(all, more);
  rules = FileRules(std::move(all));
}

void share_user_folders(FileRules& files, const Machine& machine) {
  const std::string& title = built_in_list("shared-temp").title;
  if (std::ranges::find(files.list(), title, &FileRule::origin) == files.list().end()) return;
  std::vector<FileRule> rules;
  rules.reserve(machine.user_folders.size());
  for (const std::string& folder : machine.user_folders)
    rules.push_back(built_in(escape_wildcards(folder), Effect::allow, Access::write, title));
  add_rules(files, rules);
}

/// xcrun runs what its database names, so no command may change that of programs outside, or of another
/// session.
void open_own_folders(Confinement& confinement, const Machine& machine) {
  const OwnFolders own = OwnFolders::of(confinement);
  if (own.owner.empty()) return;
  std::vector<FileRule> rules;
  for (const std::string& folder : machine.user_folders) {
    const auto add = [&](const std::string& name, Effect effect, Access access, Rank rank,
                         const char* origin) {
      rules.push_back(
          {child_path(escape_wildcards(folder), name), effect, access, rank, Layer::profile, origin});
    };
    add("xcrun_db*", Effect::deny, Access::write, Rank::code, code_origin);
    add(OwnFolders::prefix + std::string("*"), Effect::deny, Access::read, Rank::ordinary,
        "another session's folder");
    add(own.name, Effect::allow, Access::write, Rank::essential, "the session's temporary folder");
  }
  rules.push_back(
      built_in("/private/var/tmp/sh-thd*", Effect::allow, Access::write, "here-documents of Apple's bash"));
  add_rules(confinement.files, rules);
}

void open_own_sockets(Confinement& confinement) {
  for (const FileRule& rule : confinement.files.list()) {
    if (is_session_temp(rule))
      add_rules(confinement.network.sockets,
                {built_in(rule.pattern, Effect::allow, Access::read, rule.origin)});
  }
}

/// A socket is judged by its path, so it must not be moved to where it would be allowed.
void pin_sockets(Confinement& confinement, const Machine& machine) {
  const auto pin = [](std::string pattern) {
    return built_in(std::move(pattern), Effect::deny, Access::remove, "a socket outside this session");
  };
  // launchd listens at these for the SSH agent and others.
  std::vector<FileRule> rules{pin("/private/tmp/com.apple.launchd.*")};
  for (const std::string& socket : machine.sockets) {
    if (confinement.files.decide(socket, Access::remove).allowed &&
        !confinement.network.decide_socket(socket).allowed)
      rules.push_back(pin(escape_wildcards(socket)));
  }
  add_rules(confinement.files, rules);
}

void open_resolver(NetworkRules& network) {
  const auto open = [](std::string key) {
    return built_in(std::move(key), Effect::allow, Access::read, "the network is open");
  };
  add_rules(network.sockets, {open("/private/var/run/mDNSResponder")});
  for (const char* name :
       {"com.apple.dnssd.service", "com.apple.networkd", "com.apple.SystemConfiguration.DNSConfiguration"})
    add_rules(network.services, {open(service_key(name))});
}

std::string read_statements(const RuleFilters& files, const RunSetting& run) {
  Filters readable = files.allowed(Access::read);
  // No program starts unless it may list the root.
  append(readable, {filter("literal", "/"), filter("literal", run.launcher)});
  // Cloning a directory copies all that is in it, unasked.
  return deny_all("file-clone", run.tag) + allow("file-read* file-clone process-exec", readable) +
         deny("file-clone", {except("(vnode-type DIRECTORY)", files.clonable())}, run.tag) +
         "(allow file-read-metadata)\n";
}

/// Each narrower operation comes after its wildcard, so it wins whether order or narrowness decides.
std::string write_statements(const RuleFilters& files, const RunSetting& run) {
  const Filters terminal = run.terminal.empty() ? Filters() : Filters{filter("literal", run.terminal)};
  // Apple's bash keeps a here-document in this folder only if `access` calls it writable. That makes no
  // entry.
  const std::string for_bash = allow("file-write-data", {filter("literal", "/private/var/tmp")});
  return std::string(device_statements) + for_bash + allow("file-read* file-write*", terminal) +
         deny_all("file-link", run.tag) + allow("file-write* file-link", files.allowed(Access::write)) +
         deny("file-link", {"(vnode-type SOCKET)"}, run.tag) +
         deny("file-write-create", files.ways(Access::write), run.tag) +
         deny_all("file-write-unlink", run.tag) + allow("file-write-unlink", files.allowed(Access::remove)) +
         deny("file-write-unlink", files.ways(Access::remove), run.tag);
}

std::string local_port(std::uint16_t port) {
  return filter("remote ip", "localhost:" + std::to_string(port));
}

std::string internet_statements(const DirectReach& reach, const RunSetting& run) {
  if (reach.everything) {
    return "(allow system-socket (socket-domain AF_ROUTE))\n" +
           allow("network-bind network-inbound", {filter("local ip", "*:*")}) +
           allow("network-outbound", {filter("remote ip", "*:*")});
  }
  const auto on_open_ports = [&](const char* operations, const char* end, const std::string& host) {
    Filters open;
    Filters closed;
    if (reach.other_ports) open.push_back(filter(end, host + ":*"));
    for (const auto& [port, is_open] : reach.ports) {
      if (is_open != reach.other_ports)
        (is_open ? open : closed).push_back(filter(end, host + ":" + std::to_string(port)));
    }
    return allow(operations, open) + deny(operations, closed, run.tag);
  };
  Filters own(run.ports.size());
  std::ranges::transform(run.ports, own.begin(), local_port);
  // No filter tells a server on loopback from one on all addresses, so a server needs its port allowed.
  // `localhost` would miss ::ffff:127.0.0.1, to which sockets for both families bind.
  return on_open_ports("network-bind network-inbound", "local ip", "*") +
         on_open_ports("network-outbound", "remote ip", "localhost") + allow("network-outbound", own);
}

/// To bind a socket is also to make a file, which the file rules decide.
std::string socket_statements(const RuleFilters& sockets) {
  const Filters open = sockets.allowed(Access::read);
  // macOS links no file to a place that would allow more for it, so this must say nothing of other files.
  return allow("network-bind network-inbound", {filter("subpath", "/")}) +
         (open.empty()
              ? ""
              : allow("network-outbound", {"(require-all (vnode-type SOCKET) " + any_of(open) + ")"}));
}

/// Of a rule's name, only the last character can be a wildcard.
std::string service_filter(const FileRule& rule) {
  const std::string_view name = std::string_view(rule.pattern).substr(1);
  return name.ends_with('*') ? filter("global-name-prefix", name.substr(0, name.size() - 1))
                             : filter("global-name", name);
}

std::string service_statements(const NetworkRules& network, const RunSetting& run) {
  Filters open;
  for (const std::string_view name : base_services()) {
    if (network.decide_service(name).allowed) open.push_back(filter("global-name", name));
  }
  const std::vector<FileRule>& rules = network.services.list();
  for (std::size_t allowing = 0; allowing < rules.size(); ++allowing) {
    if (rules[allowing].effect != Effect::allow) continue;
    Filters closed;
    for (std::size_t denying = 0; denying < rules.size(); ++denying) {
      if (rules[denying].effect == Effect::deny && !network.services.beats(allowing, denying, 1))
        closed.push_back(service_filter(rules[denying]));
    }
    open.push_back(except(service_filter(rules[allowing]), closed));
  }
  Filters marks(run.marks.size());
  std::ranges::transform(run.marks, marks.begin(),
                         [](const auto& mark) { return filter("global-name", mark); });
  const Filters closed{filter("xpc-service-name-prefix", ""), filter("global-name-prefix", run.mark_prefix)};
  return allow("mach-lookup", open) + deny("mach-lookup", closed, run.tag) + allow("mach-lookup", marks);
}

std::vector<std::string> objections_to(const RuleFilters& files, const RuleFilters& sockets) {
  std::vector<std::string> sentences = files.objections();
  append(sentences, sockets.objections());
  return sentences;
}

}  // namespace

OwnFolders OwnFolders::of(const Confinement& confinement) {
  const auto temporary = std::ranges::find_if(confinement.files.list(), is_session_temp);
  if (temporary == confinement.files.list().end()) return {};
  return {unescape_wildcards(temporary->pattern), prefix + hexadecimal(stable_hash(temporary->pattern), 16)};
}

Confinement adapted(Confinement confinement, const Machine& machine) {
  share_user_folders(confinement.files, machine);
  open_own_folders(confinement, machine);
  drop_rules_on_names(confinement);
  fold_repositories(confinement);
  add_rules(confinement.files, denials_that_follow(confinement.files));
  open_own_sockets(confinement);
  pin_sockets(confinement, machine);
  if (confinement.network.is_unfiltered()) open_resolver(confinement.network);
  return confinement;
}

std::vector<std::string> objections(const Confinement& confinement, const ExistingPart& existing_part) {
  return objections_to({confinement.files, existing_part}, {confinement.network.sockets, existing_part});
}

std::string compile(const Confinement& confinement, const RunSetting& run,
                    const ExistingPart& existing_part) {
  const RuleFilters files(confinement.files, existing_part);
  const RuleFilters sockets(confinement.network.sockets, existing_part);
  if (const auto sentences = objections_to(files, sockets); !sentences.empty())
    throw std::runtime_error(sentences.front());
  return "(version 1)\n" + deny_all("default", run.tag) + std::string(process_statements) +
         read_statements(files, run) + write_statements(files, run) +
         deny("file-write* file-write-create file-write-unlink file-link", protected_names(confinement),
              run.tag) +
         internet_statements(DirectReach::of(confinement.network), run) + socket_statements(sockets) +
         service_statements(confinement.network, run);
}

bool gives_more(const Confinement& before, const Confinement& after) {
  return takes_away(before.files, after.files) || takes_away(before.network.sockets, after.network.sockets) ||
         takes_away(before.network.services, after.network.services) ||
         !DirectReach::of(after.network).includes(DirectReach::of(before.network));
}

}  // namespace sbx::seatbelt
