#include "policy/network/credential_rules.hpp"

#include <algorithm>

#include "policy/policy_error.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx {

namespace {

/// Whether a server could take the path for another.
bool is_ambiguous(const std::string& path) {
  const std::string lowered = lower_case(path);
  std::vector<std::string> parts = split(lowered, '/');
  return std::ranges::any_of(
             parts,
             [](std::string& part) {
               // npm spells a scoped name `@scope%2fname`.
               if (const std::size_t slash = part.find("%2f");
                   part.starts_with('@') && slash != std::string::npos)
                 part.erase(0, slash + 3);
               const auto holds = [&](const char* text) { return part.find(text) != std::string::npos; };
               return part == "." || part == ".." ||
                      std::ranges::any_of(std::array{"%2f", "%5c", "%2e", "%25", "%00", "\\", ";", "#"},
                                          holds);
             }) ||
         lowered.find("//") != std::string::npos;
}

LoginPattern parse_one(std::string_view text, bool may_be_everything) {
  std::string method(text.substr(0, text.find(' ') + 1));
  text = trim(text.substr(method.size()));
  std::erase(method, ' ');
  for (char& letter : method) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  if (text.find("://") != std::string_view::npos || text.find_first_of(" ?") != std::string_view::npos ||
      method.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ-") != std::string::npos)
    throw PolicyError("write [METHOD ]HOST[/PATH], as in \"POST api.example.com/repos/*\"");
  const std::string_view host = text.substr(0, text.find('/'));
  return {method == "GET" || method == "HEAD" ? "READ" : method, HostPattern::parse(host, may_be_everything),
          std::string(text.substr(host.size()))};
}

}  // namespace

std::string LoginAct::text() const {
  const std::string host = destination.port == 0 ? destination.host.text() : destination.text();
  return method + " " + host + (method == "READ" ? "" : escape_wildcards(path));
}

std::vector<LoginPattern> LoginPattern::parse(std::string_view text, bool may_be_everything) {
  constexpr std::string_view joint = " and ";
  std::vector<LoginPattern> patterns;
  for (std::size_t end = 0; end != std::string_view::npos;
       text.remove_prefix(std::min(end + joint.size(), text.size()))) {
    end = text.find(joint);
    patterns.push_back(parse_one(trim(text.substr(0, end)), may_be_everything));
  }
  return patterns;
}

bool LoginPattern::matches(const LoginAct& act, Effect effect) const {
  if (!host.matches(act.destination) || (!method.empty() && method != act.method)) return false;
  if (is_ambiguous(act.path) && (!path.empty() || act.method != "READ")) return effect == Effect::deny;
  return path.empty() || wildcard_matches(path, act.path);
}

std::string LoginPattern::text() const { return (method.empty() ? "" : method + " ") + host.text() + path; }

NetworkDecision CredentialRules::decide(const LoginAct& act) const {
  for (const Effect effect : {Effect::deny, Effect::allow}) {
    for (const LoginRule& rule : rules) {
      if (rule.effect == effect && rule.pattern.matches(act, effect))
        return {effect == Effect::allow, (effect == Effect::allow ? "allowed login " : "denied login ") +
                                             rule.pattern.text() + " (" + rule.origin + ")"};
    }
  }
  return {false, "it would use your login", true};
}

NetworkDecision CredentialRules::decide(std::string_view patterns) const {
  NetworkDecision decision{true, ""};
  for (const LoginPattern& pattern : LoginPattern::parse(patterns, true)) {
    if (decision.allowed) decision = decide(pattern.example());
  }
  return decision;
}

}  // namespace sbx
