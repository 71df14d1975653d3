#include "client/authoring/suggestion.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "policy/lists.hpp"
#include "policy/load/document.hpp"
#include "policy/load/host_groups.hpp"
#include "policy/path.hpp"
#include "policy/policy_error.hpp"
#include "policy/protection/protector.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx {
namespace {

/// An allow rule, and the refusal that it is for.
struct Candidate {
  std::string path;
  Access access;
  const Refusal* refusal;

  [[nodiscard]] Access top_rung() const { return access == Access::read ? Access::read : Access::remove; }
  [[nodiscard]] FileRule rule() const {
    return {escape_wildcards(path), Effect::allow, access, Rank::ordinary, Layer::user};
  }
};

Access rung_of(const Violation& violation) { return named<Access>(violation.operation).value(); }

/// The path as a JSON string that a policy reads as exactly that path.
std::string spell_path(const std::string& path, const std::string& home) {
  const bool under_home = home != "/" && is_within(path, home);
  std::string written = under_home ? "~" : "";
  for (const char letter : escape_wildcards(path.substr(under_home ? home.size() : 0))) {
    if (letter == '$') written += '\\';
    written += letter;
  }
  // A policy refuses a final blank as a likely slip, and drops a final slash.
  return json_string(trim(written) == written ? written : written + "/");
}

bool can_be_written(const std::string& path, const std::string& home) {
  if (!is_utf8(path)) return false;
  try {
    parse_document(R"({"filesystem": {"allowRead": [)" + spell_path(path, home) + "]}}", "", Layer::user);
    return true;
  } catch (const PolicyError&) {
    return false;
  }
}

bool would_allow(const Refusal& refusal, std::vector<FileRule> added) {
  if (added.empty()) return false;
  const FileRules& present = refusal.rules->files;
  added.insert(added.end(), present.list().begin(), present.list().end());
  return FileRules(std::move(added)).decide(refusal.violation.target, rung_of(refusal.violation)).allowed;
}

/// A rule without wildcards at or below a guard opens it, whatever the ledger took the obstacle for.
bool opens_guard(const Candidate& candidate) {
  return std::ranges::any_of(
      candidate.refusal->rules->files.at(candidate.path).contenders(candidate.top_rung()),
      [](const FileRule* rule) { return rule->effect == Effect::deny && is_guard(rule->rank); });
}

/// Clouds hand out credentials at link-local addresses.
bool is_link_local(const Host& host) {
  constexpr unsigned v4_bits = 112;
  return host.address && (host.address->shares_prefix(*IpAddress::parse("169.254.0.0"), v4_bits) ||
                          host.address->shares_prefix(*IpAddress::parse("fe80::"), 10));
}

class Suggester {
 public:
  Suggester(const std::vector<Permission>& vetoes, const std::string& home, const Disk& disk)
      : home_(home), disk_(disk) {
    std::vector<FileRule> paths;
    for (const auto& [right, target] : vetoes) {
      if (right == Right::host) append(vetoed_hosts_, host_patterns(target, true));
      if (right <= Right::remove) paths.push_back({target, Effect::deny, access_of(right)});
    }
    vetoed_paths_ = FileRules(std::move(paths));
  }

  void consider(const Refusal& refusal) {
    const Violation& violation = refusal.violation;
    if (const auto omission = take(refusal))
      omitted_.emplace(std::pair(violation.operation, violation.target), *omission);
  }

  Suggestion finish() {
    fold_files();
    for (const std::string& host : hosts_)
      suggestion_.additions["network"]["allowedDomains"].push_back(json_string(host));
    for (const std::uint16_t port : ports_)
      suggestion_.additions["network"]["allowLocalPorts"].push_back(std::to_string(port));
    for (const auto& [act, omission] : omitted_) ++suggestion_.left_out[omission];
    return std::move(suggestion_);
  }

 private:
  std::optional<Omission> take(const Refusal& refusal) {
    const Violation& violation = refusal.violation;
    if (violation.obstacle == Obstacle::guard) return Omission::guarded;
    if (violation.obstacle == Obstacle::fixed) return Omission::fixed;
    if (violation.approval == Approval::refused) return Omission::refused;
    if (violation.kind == Kind::network) return take_host(refusal);
    const bool is_file = violation.kind == Kind::file && named<Access>(violation.operation) &&
                         violation.target.starts_with('/');
    return is_file ? take_file(refusal) : Omission::unfit;
  }

  std::optional<Omission> take_host(const Refusal& refusal) {
    const auto destination = Destination::parse(refusal.violation.target);
    if (!destination || destination->port == 0) return Omission::unfit;
    const NetworkDecision decision = refusal.rules->network.decide(*destination);
    if (decision.allowed) return Omission::allowed;
    if (!decision.grantable) return Omission::denied;
    if (is_link_local(destination->host)) return Omission::guarded;
    if (is_host_vetoed(*destination)) return Omission::refused;
    if (destination->host.is_local()) {
      ports_.insert(destination->port);
    } else {
      hosts_.insert(destination->text());
    }
    return std::nullopt;
  }

  std::optional<Omission> take_file(const Refusal& refusal) {
    const Violation& violation = refusal.violation;
    const Decision decision = refusal.rules->files.decide(violation.target, rung_of(violation));
    if (decision.allowed) return Omission::allowed;
    const Candidate file{violation.target, std::min(rung_of(violation), Access::write), &refusal};
    const Candidate directory{parent_path(file.path), file.access, &refusal};
    const bool is_random = has_random_name(file.path) && !disk_.exists(file.path);
    if (violation.obstacle == Obstacle::no_rule && decision.rule == nullptr && violation.grant != file.path &&
        !objection_to(directory)) {
      candidates_.push_back(directory);
      return std::nullopt;
    }
    const auto objection = is_random ? Omission::unfit : objection_to(file);
    if (!objection) candidates_.push_back(file);
    return objection;
  }

  [[nodiscard]] std::optional<Omission> objection_to(const Candidate& candidate) const {
    if (is_shared_folder(candidate.path, home_)) return Omission::unfit;
    if (opens_guard(candidate)) return Omission::guarded;
    if (is_path_vetoed(candidate)) return Omission::refused;
    if (!can_be_written(candidate.path, home_) || !is_real(candidate.path)) return Omission::unfit;
    if (!would_allow(*candidate.refusal, {candidate.rule()})) return Omission::denied;
    return std::nullopt;
  }

  /// A rule follows links, so one that names a link would open something else than was refused.
  [[nodiscard]] bool is_real(const std::string& path) const {
    try {
      return follow_links(disk_, path).target == path;
    } catch (const PolicyError&) {
      return false;
    }
  }

  [[nodiscard]] bool is_path_vetoed(const Candidate& candidate) const {
    const FileRules::Place place = vetoed_paths_.at(candidate.path);
    return !place.contenders(candidate.top_rung()).empty() ||
           place.leads_to(Effect::deny, candidate.top_rung()) != nullptr;
  }

  /// A local port is opened on all of loopback.
  [[nodiscard]] bool is_host_vetoed(const Destination& wanted) const {
    return std::ranges::any_of(vetoed_hosts_, [&](const HostPattern& veto) {
      const Destination refused = veto.example();
      return veto.matches(wanted) ||
             (wanted.host.is_local() && refused.host.is_local() && veto.matches({refused.host, wanted.port}));
    });
  }

  /// Outer rules first. An inner one stays if a deny rule between the two makes it necessary.
  void fold_files() {
    std::ranges::sort(candidates_, [](const Candidate& one, const Candidate& other) {
      return std::tie(one.path, other.access) < std::tie(other.path, one.access);
    });
    std::map<std::string, FileRule> kept;
    for (const Candidate& candidate : candidates_) {
      if (kept.contains(candidate.path)) continue;
      std::vector<FileRule> outer;
      for (std::string path = candidate.path; path != "/"; path = parent_path(path)) {
        if (kept.contains(path)) outer.push_back(kept.at(path));
      }
      if (!would_allow(*candidate.refusal, std::move(outer))) kept.emplace(candidate.path, candidate.rule());
    }
    for (const auto& [path, rule] : kept)
      suggestion_.additions["filesystem"][rule.key()].push_back(spell_path(path, home_));
  }

  FileRules vetoed_paths_;
  std::vector<HostPattern> vetoed_hosts_;
  const std::string& home_;
  const Disk& disk_;
  std::vector<Candidate> candidates_;
  std::set<std::string> hosts_;
  std::set<std::uint16_t> ports_;
  std::map<std::pair<std::string, std::string>, Omission> omitted_;
  Suggestion suggestion_;
};

}  // namespace

Suggestion suggest_rules(const std::vector<Refusal>& refusals, const std::vector<Permission>& vetoes,
                         const std::string& home, const Disk& disk) {
  Suggester suggester(vetoes, home, disk);
  for (const Refusal& refusal : refusals) suggester.consider(refusal);
  return suggester.finish();
}

}  // namespace sbx
