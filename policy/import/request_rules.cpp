#include "policy/import/request_rules.hpp"

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "policy/import/foreign_rules.hpp"
#include "policy/import/formats.hpp"
#include "policy/policy_error.hpp"

namespace sbx::importing {

namespace {

/// sbx has `*` only for whole labels at the start, so `*-upload.example.com` becomes `*.example.com`.
std::string with_whole_labels(const std::string& host) {
  const std::size_t star = host.rfind('*');
  if (star == std::string::npos) return host;
  return "*" + host.substr(std::min(host.find_first_of(".:", star), host.size()));
}

std::vector<std::string> targets_of(const JsonNode& rule) {
  if (rule.type != JsonNode::Type::object) return {rule.as_string()};
  rule.only({"domain", "path", "access", "when", "unless", "reason", "yesLasts", "yesCovers"});
  return one_or_more(rule.find("domain") != nullptr ? rule.require("domain") : rule.require("path"));
}

bool is_conditional(const JsonNode& rule) {
  return has_any(rule, {"access", "when", "unless"}) ||
         (has_any(rule, {"domain"}) && has_any(rule, {"path"}));
}

/// Whether it has the other's host, on the port of either. Two patterns overlap only if one so holds the
/// other.
bool holds(const HostPattern& outer, const HostPattern& inner) {
  Destination sample = inner.example();
  if (sample.port == 0) sample.port = outer.example().port;
  return outer.matches(sample);
}

}  // namespace

void RequestRules::read(const JsonNode& list, Ruling ruling, bool is_for_all_methods, Draft& draft) {
  for (const JsonNode& rule : list.as_list()) {
    for (const std::string& target : targets_of(rule)) {
      const std::string host = target.substr(0, target.find('/'));
      const bool is_whole = is_for_all_methods && !is_conditional(rule) && target.size() <= host.size() + 1;
      if (is_whole && ruling == Ruling::allow) {
        add_host(draft, "network.allowedDomains", rule, host);
        continue;
      }
      if (!is_whole) {
        draft.narrower(rule.path, "sbx judges whole hosts, so it " +
                                      std::string(ruling == Ruling::deny ? "denies " : "asks about ") + host);
      }
      restrict(rule, host, ruling, draft);
    }
  }
}

void RequestRules::restrict(const JsonNode& source, const std::string& host, Ruling ruling, Draft& draft) {
  const std::string pattern = with_whole_labels(host);
  if (pattern != host) draft.narrower(source.path, "it is taken as " + pattern);
  if (ruling == Ruling::deny) return add_host(draft, "network.deniedDomains", source, pattern);
  try {
    asked_.push_back(HostPattern::parse(pattern, true));
  } catch (const PolicyError& error) {
    draft.cannot_enforce(source, error.what());
  }
}

void RequestRules::withdraw_allowances(Draft& draft) const {
  if (asked_.empty()) return;
  const auto is_asked = [this](const std::string& host) {
    const HostPattern allowed = HostPattern::parse(host, false);
    return std::ranges::any_of(
        asked_, [&](const HostPattern& asked) { return holds(allowed, asked) || holds(asked, allowed); });
  };
  for (const std::string& host : draft.remove("network.allowedDomains", is_asked))
    draft.narrower("allowedDomains", host + " is left out, so that sbx asks about it");
}

}  // namespace sbx::importing
