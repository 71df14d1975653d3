#include <boost/json/value.hpp>
#include <set>
#include <tuple>

#include "client/authoring/suggestion.hpp"
#include "client/sbxctl/cli/console.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/places.hpp"
#include "platform/posix/process.hpp"
#include "policy/json/json_node.hpp"
#include "policy/load/document.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"
#include "protocol/messages/network_json.hpp"
#include "protocol/messages/rule_json.hpp"
#include "protocol/messages/violation_json.hpp"
#include "protocol/rpc/bytes.hpp"
#include "protocol/rpc/rpc_error.hpp"

namespace sbx::ctl {
namespace {

/// Allowing grants do not count: they end, or hold in one workspace, and a rule is to take their place.
PresentRules read_rules(const Fields& shown) {
  std::vector<FileRule> files;
  for (const Fields& rule : shown.objects("rules")) files.push_back(read_file_rule(rule));
  NetworkRules network = read_network_rules(shown.object("network"));
  const auto is_granted = [](const auto& rule) {
    return rule.effect == Effect::allow && rule.origin.starts_with("grant ");
  };
  std::erase_if(files, is_granted);
  std::erase_if(network.hosts, is_granted);
  return {FileRules(std::move(files)), std::move(network)};
}

/// The policy files as they are now, resolved for the places where refusals happened.
class Surroundings {
 public:
  explicit Surroundings(Client& client) : client_(client) {
    const json::object reply = client_.call("session.list");
    for (const Fields& session : Fields(reply).objects("sessions"))
      open_[session.text("name")] = {session.text("workspace"), session.text("profile")};
  }

  const PresentRules& of(const Fields& refusal) {
    const auto session = open_.find(refusal.text("session"));
    const Place place =
        session != open_.end() ? session->second : place_of(refusal.optional_text("run").value_or(""));
    if (!rules_.contains(place)) rules_.emplace(place, load_or_least(place));
    return rules_.at(place);
  }

 private:
  /// A directory and a profile.
  using Place = std::pair<std::string, std::string>;
  /// For a run that has no entry yet or whose directory is gone: the user's rules, and no writable workspace.
  static Place nowhere() { return {"/", "read-only"}; }

  /// The ledger keeps no workspace, so for a closed session the run's directory stands in.
  Place place_of(const std::string& run) {
    if (run.empty()) return nowhere();
    const json::object reply = client_.call("ledger.read", {{"run", run}, {"type", "run"}});
    const std::vector<Fields> entries = Fields(reply).objects("entries");
    if (entries.empty() || !entries[0].has("cwd") || !entries[0].has("profile")) return nowhere();
    return {entries[0].text("cwd"), entries[0].text("profile")};
  }

  PresentRules load(const Place& place) {
    // With no name, since a named session keeps the policy that it was opened with.
    SessionRequest request{std::nullopt, {}, place.first, current_environment()};
    request.options.profile = place.second;
    const json::object shown = client_.call("policy.show", to_json(request));
    return read_rules(Fields(shown));
  }

  PresentRules load_or_least(const Place& place) {
    try {
      return load(place);
    } catch (const RpcError&) {
      return load(nowhere());
    }
  }

  Client& client_;
  std::map<std::string, Place> open_;
  std::map<Place, PresentRules> rules_;
};

/// The rules would hold for every session, so a no counts whenever and wherever it was said.
std::vector<Permission> read_vetoes(Client& client) {
  std::vector<Permission> vetoes;
  for_each_entry(client, {{"type", "question"}}, [&](const Fields& entry) {
    if (entry.text("answer") != "deny") return;
    const std::string target = entry.bytes("target");
    if (entry.text("kind") == name_of(Kind::network)) vetoes.push_back({Right::host, target});
    if (entry.text("kind") == name_of(Kind::file))
      vetoes.push_back({entry.choice<Right>("operation"), escape_wildcards(target)});
  });
  for_each_entry(client, {{"type", "grant"}}, [&](const Fields& entry) {
    if (entry.choice<Effect>("effect") == Effect::deny)
      vetoes.push_back({entry.choice<Right>("operation"), entry.bytes("target")});
  });
  return vetoes;
}

Suggestion suggest_from_ledger(const Arguments& arguments, const std::string& home) {
  Client client = connect(Socket::admin);
  Surroundings surroundings(client);
  std::vector<Refusal> refusals;
  std::set<std::tuple<std::string, std::string, std::string, std::string>> seen;
  json::object query = given_options(arguments, {"session", "since"});
  query["type"] = "refusal";
  const std::string problem = for_each_entry(client, std::move(query), [&](const Fields& entry) {
    Violation violation = read_violation(entry);
    if (entry.has("remedy")) violation.grant = entry.object("remedy").bytes("target");
    if (seen.emplace(entry.text("session"), violation.operation, violation.target, violation.rule).second)
      refusals.push_back({std::move(violation), &surroundings.of(entry)});
  });
  if (!problem.empty()) tell(problem);
  return suggest_rules(refusals, read_vetoes(client), home, host_disk());
}

json::object suggestion_json(const Suggestion& suggestion, const std::string& file, const std::string& diff) {
  json::object rules;
  for (const auto& [section, lists] : suggestion.additions) {
    json::object& keys = rules[section].emplace_object();
    for (const auto& [key, items] : lists) {
      json::array& list = keys[key].emplace_array();
      for (const std::string& item : items) {
        const JsonNode node = parse_json_file(item + " ", file);
        list.push_back(node.type == JsonNode::Type::number ? json::value(static_cast<int>(node.number))
                                                           : json::value(node.string));
      }
    }
  }
  json::object left_out;
  for (const auto& [omission, count] : suggestion.left_out) left_out[name_of(omission)] = count;
  return {{"file", encode_bytes(file)},
          {"rules", std::move(rules)},
          {"leftOut", std::move(left_out)},
          {"diff", encode_bytes(diff)}};
}

/// Only the diff goes to standard output, so that it can go straight to `patch`.
void print_suggestion(const Suggestion& suggestion, const std::string& file, const std::string& diff) {
  constexpr std::array<const char*, Names<Omission>::list.size()> reasons{
      "allowed by now",
      "guarded, as credentials, code that runs later, devices and the host's sockets are",
      "beyond what a policy can allow",
      "refused by a person",
      "under a deny rule that would still win",
      "not fit for a rule, as links and the whole home directory are"};
  print(diff);
  for (const auto& [omission, count] : suggestion.left_out)
    tell("Left out " + counted(count, "refusal") + ": " + reasons.at(static_cast<std::size_t>(omission)) +
         ".");
  tell(diff.empty() ? "No rule to suggest."
                    : "Commands chose these targets, so read each. To apply them, pipe this into: patch " +
                          shell_word(file));
}

}  // namespace

int suggest_policy(const Arguments& arguments) {
  const Places places = find_places(current_environment());
  // `patch` does not follow a link.
  const std::string file = real_path(places.user_policy());
  const auto text = host_disk().read(file, max_policy_bytes + 1);
  if (text) parse_document(*text, file, Layer::user);
  const Suggestion suggestion = suggest_from_ledger(arguments, real_path(places.home));
  const std::string diff = add_to_policy(text, file, suggestion.additions).diff;
  if (arguments.has("--json")) {
    print_json(suggestion_json(suggestion, file, diff));
  } else {
    print_suggestion(suggestion, file, diff);
  }
  return 0;
}

}  // namespace sbx::ctl
