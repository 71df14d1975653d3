#include "policy/logins/login_use.hpp"

#include <algorithm>
#include <boost/json/parse.hpp>

#include "policy/catalogue/catalogue.hpp"
#include "policy/lists.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx {

namespace {

constexpr std::string_view push_ending = "/git-receive-pack";

std::vector<LoginAct> acts_of(const LoginUse& use) {
  std::vector<LoginAct> acts;
  for (const RefUpdate& ref : use.refs) {
    const char* method = ref.after.empty()                         ? "DELETE-REF"
                         : ref.before.empty() || ref.keeps_history ? "PUSH"
                                                                   : "FORCE-PUSH";
    acts.push_back({method, use.act.destination,
                    use.act.path.substr(0, use.act.path.size() - push_ending.size()) + "/" + ref.name});
  }
  return acts.empty() ? std::vector{use.act} : acts;
}

enum class Reading : std::uint8_t { whole, incomplete, malformed };

/// The commands that open a push; see gitprotocol-pack(5).
Reading read_updates(std::string_view body, std::vector<RefUpdate>& refs) {
  for (constexpr std::size_t digits = 4; body.size() >= digits;) {
    const auto size = parse_number<std::size_t>(body.substr(0, digits), 16);
    if (size == 0) return Reading::whole;
    if (size <= digits) return Reading::malformed;
    if (body.size() < *size) break;
    const std::string_view line = body.substr(digits, *size - digits);
    body.remove_prefix(*size);
    const std::vector<std::string> words = split(trim(line.substr(0, line.find('\0'))), ' ');
    if (words.size() == 2 && words[0] == "shallow") continue;
    if (words.size() != 3 || printable(words[2]) != words[2] || words[2].find('?') != std::string::npos)
      return Reading::malformed;
    const auto unless_null = [](const std::string& id) {
      return id.find_first_not_of('0') == std::string::npos ? "" : id;
    };
    refs.push_back({words[2], unless_null(words[0]), unless_null(words[1])});
  }
  return Reading::incomplete;
}

bool fits(const Query& query, std::string_view body) {
  boost::system::error_code malformed;
  const boost::json::value parsed = boost::json::parse(body, malformed);
  const auto* member = parsed.is_object() ? parsed.get_object().if_contains(query.member) : nullptr;
  // The raw text counts too, since servers differ on a repeated key. An escape could hide a word there.
  const std::string lowered = lower_case(body);
  return member != nullptr && member->is_string() && !holds_one_of(lowered, query.without) &&
         !holds_one_of(lowered, {"\\u004", "\\u005", "\\u006", "\\u007"});
}

/// Whether a POST only reads. Nothing if that takes more of its body.
std::optional<bool> is_query(const RequestFacts& request, std::string_view body, bool is_all) {
  for (const Query& query : catalogue().queries) {
    if (!wildcard_matches(query.path, request.target) || !request.content_type.starts_with(query.type))
      continue;
    if (query.member.empty()) return true;
    if (request.is_encoded) continue;
    if (!is_all && body.size() < max_judged_body) return std::nullopt;
    if (is_all && fits(query, body)) return true;
  }
  return false;
}

}  // namespace

NetworkDecision LoginUse::decide(const CredentialRules& rules) const {
  const NetworkDecision whole = rules.decide(act);
  NetworkDecision weakest{true, "each ref is allowed"};
  for (const LoginAct& part : acts_of(*this)) {
    NetworkDecision decision = rules.decide(part);
    if (!decision.allowed && !decision.grantable) return decision;
    if (!decision.allowed) weakest = std::move(decision);
  }
  return whole.allowed || !whole.grantable ? whole : weakest;
}

std::string LoginUse::target() const {
  const std::string host = act.destination.port == 0 ? act.destination.host.text() : act.destination.text();
  if (refs.empty()) return only_reads() ? host : host + act.path + " (" + act.method + ")";
  std::vector<std::string> updates;
  updates.reserve(refs.size());
  for (const RefUpdate& ref : refs) {
    updates.push_back(ref.after.empty()    ? "DELETE " + ref.name
                      : ref.before.empty() ? "create " + ref.name
                      : ref.keeps_history  ? "update " + ref.name
                                           : "FORCED update of " + ref.name);
  }
  return host + act.path.substr(0, act.path.size() - push_ending.size()) + " (push: " + join(updates, ", ") +
         ")";
}

Violation LoginUse::violation(const NetworkDecision& refusal) const {
  std::vector<std::string> patterns;
  for (const LoginAct& part : acts_of(*this)) patterns.push_back(part.text());
  return {.kind = Kind::credential,
          .operation = only_reads() ? "read" : "write",
          .target = target(),
          .rule = refusal.reason,
          .obstacle = refusal.grantable ? Obstacle::guard : Obstacle::fixed,
          .grant = join(patterns, " and ")};
}

std::optional<LoginUse> use_of(const RequestFacts& request, std::string_view body, bool is_all) {
  const std::string path = request.target.substr(0, request.target.find('?'));
  LoginUse reading{{"READ", request.destination, path}};
  const bool is_get = request.method == "GET" || request.method == "HEAD";
  // A client can send any word as its method.
  const bool is_ours =
      contains(std::array{"READ", "PUSH", "FORCE-PUSH", "DELETE-REF", "SSH", "SIGN"}, request.method);
  LoginUse writing{{is_get || is_ours ? "OTHER" : request.method, request.destination, path}};
  const bool has_enough = is_all || body.size() >= max_judged_body;
  if (request.is_opaque) return writing;
  if (is_get)
    return holds_one_of(lower_case(request.target.substr(path.size())), {"_method=", "mutation"}) ? writing
                                                                                                  : reading;
  if (request.method != "POST" || path != request.target) return writing;
  if (path.ends_with(push_ending) && !request.is_encoded &&
      request.content_type == "application/x-git-receive-pack-request") {
    const Reading state = read_updates(body, writing.refs);
    if (state == Reading::incomplete && !has_enough) return std::nullopt;
    if (state != Reading::whole) writing.refs.clear();
    // Before a large push, git tries its login with no command.
    return state == Reading::whole && writing.refs.empty() ? reading : writing;
  }
  const auto reads = is_query(request, body, is_all);
  if (!reads) return std::nullopt;
  return *reads ? reading : writing;
}

}  // namespace sbx
