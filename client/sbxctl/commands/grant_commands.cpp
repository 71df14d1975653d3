#include "client/sbxctl/cli/console.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"
#include "protocol/messages/grant_json.hpp"
#include "protocol/rpc/bytes.hpp"
#include "protocol/rpc/wall_time.hpp"

#include <algorithm>

namespace sbx::ctl {
namespace {

std::string describe_span(const Grant& grant) {
  std::string span = "in the session " + grant.owner;
  if (grant.span == Span::always) {
    span = (grant.is_silent ? "never asked in " : "always in ") +
           (base_name(grant.owner) == ".git" ? parent_path(grant.owner) : grant.owner);
  }
  if (grant.owner == every_project) span = "always, in every project";
  return span + (grant.expires ? ", until " + format_time(*grant.expires) : "");
}

void name_ended_runs(const Fields& change) {
  for (const std::string& run : change.texts("endedRuns"))
    tell("The run " + run + " could not be put under the new policy, and was ended.");
}

int add_grant(const Arguments& arguments, Effect effect) {
  json::object params = access_params(arguments);
  params["effect"] = name_of(effect);
  params["always"] = arguments.has("--always");
  params["everywhere"] = arguments.has("--everywhere");
  if (const auto duration = arguments.get("--for")) {
    const auto seconds = parse_duration(*duration);
    if (!seconds || *seconds == 0) throw UsageError("--for takes a duration such as 90s, 15m, 2h or 7d");
    params["seconds"] = *seconds;
  }
  present(arguments, connect(Socket::admin).call("grant.add", std::move(params)), [](const Fields& fields) {
    const Grant grant = read_grant(fields);
    const std::string& target = grant.permission.target;
    print_line(grant.id + ": " + std::string(name_of(grant.effect)) + " " +
               std::string(name_of(grant.permission.right)) + " " + target + ", " + describe_span(grant));
    if (grant.effect == Effect::allow && target.starts_with('/') && has_wildcard(target) &&
        ::access(target.c_str(), F_OK) != 0) {
      tell("That is taken as one name. A pattern that allows belongs in a policy file.");
    }
    name_ended_runs(fields);
  });
  return 0;
}

void print_grants(const Fields& result) {
  if (result.has("problem")) tell(result.text("problem"));
  std::vector<std::vector<std::string>> rows{{"ID", "EFFECT", "ACCESS", "TARGET", "LASTS"}};
  for (const Fields& fields : result.objects("grants")) {
    const Grant grant = read_grant(fields);
    rows.push_back({grant.id, fields.text("effect"), fields.text("operation"), grant.permission.target,
                    describe_span(grant)});
  }
  rows.size() > 1 ? print_table(rows, {.heading = true, .state = 1}) : print_line("There are no grants.");
}

void print_reloads(const Fields& result) {
  if (result.objects("sessions").empty())
    print_line("No session is open. A new one reads the policy files as they are.");
  for (const Fields& session : result.objects("sessions")) {
    if (session.flag("reloaded")) print_line("Reloaded the policy of " + session.text("name") + ".");
    if (session.has("problem"))
      tell(session.text("name") + " keeps its old policy: " + printable(session.text("problem")));
    name_ended_runs(session);
  }
}

}  // namespace

int allow(const Arguments& arguments) { return add_grant(arguments, Effect::allow); }
int deny(const Arguments& arguments) { return add_grant(arguments, Effect::deny); }

int list_grants(const Arguments& arguments) {
  present(arguments, connect(Socket::admin).call("grant.list", given_options(arguments, {"session"})),
          print_grants);
  return 0;
}

int revoke(const Arguments& arguments) {
  Client client = connect(Socket::admin);
  const std::string& id = arguments.values.at("id");
  if (const auto session = arguments.get("--session")) {
    const json::object listed = client.call("grant.list", given_options(arguments, {"session"}));
    if (std::ranges::none_of(Fields(listed).objects("grants"),
                             [&](const Fields& grant) { return grant.text("id") == id; })) {
      throw RpcError(Fault::unknown_grant,
                     "the session " + *session + " has no grant " + id + "; see: sbxctl grants");
    }
  }
  present(arguments, client.call("grant.revoke", {{"id", encode_bytes(id)}}), [](const Fields& change) {
    print_line("Revoked " + change.text("id") + ".");
    name_ended_runs(change);
  });
  return 0;
}

int reload_policy(const Arguments& arguments) {
  const json::object result =
      connect(Socket::admin).call("policy.reload", given_options(arguments, {"session"}));
  present(arguments, result, print_reloads);
  return std::ranges::all_of(Fields(result).objects("sessions"),
                             [](const Fields& session) { return session.flag("reloaded"); })
             ? 0
             : exit_error;
}

int set_profile(const Arguments& arguments) {
  json::object params = to_json(session_request(arguments));
  params["profile"] = encode_bytes(arguments.values.at("profile"));
  present(arguments, connect(Socket::admin).call("session.setProfile", std::move(params)),
          [](const Fields& change) {
            print_line("The session " + change.text("name") + " now has the profile " +
                       change.text("profile") + ".");
            name_ended_runs(change);
          });
  return 0;
}

}  // namespace sbx::ctl
