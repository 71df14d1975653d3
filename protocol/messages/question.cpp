#include "protocol/messages/question.hpp"

#include <boost/json/value.hpp>

#include "policy/load/host_groups.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"
#include "protocol/rpc/rpc_error.hpp"

namespace sbx {

std::string describe_grant(const Question& question) {
  if (question.kind == "profile") return "the profile " + question.grant + " in place of the present one";
  if (!question.paths.empty()) return "the change above, to " + counted(question.paths.size(), "file");
  if (question.unsandboxed) return "one run with no sandbox, and all your rights, of: " + question.grant;
  if (question.kind == name_of(Kind::command)) return "running, in the sandbox, exactly: " + question.grant;
  if (question.kind == name_of(Kind::service))
    return "all that the service " + question.grant + " does, outside the sandbox";
  if (question.kind == name_of(Kind::credential)) {
    if (question.grant.starts_with("SIGN ")) return "signing a commit or a tag with your SSH key";
    if (question.grant.starts_with("SSH "))
      return "logging in with your SSH key, to read or to write, at " + question.grant.substr(4);
    return question.grant.starts_with("READ ") ? "reading with your login at " + question.grant.substr(5)
                                               : "using your login for " + question.grant;
  }
  if (const HostGroup* group = group_named(question.grant);
      group != nullptr && question.kind == name_of(Kind::network))
    return "connections to " + group->title + " (" + join(group->hosts, ", ") +
           "), through which data can also leave";
  if (question.operation == "connect")
    return "connections to " + question.grant + ", through which data can also leave";
  return (question.operation == "read" ? "reading " : "reading, writing and deleting ") + question.grant +
         " and anything below it";
}

std::string describe_danger(const Question& question) {
  if (question.kind == name_of(Kind::credential)) return "the command would act as you";
  if (question.kind != name_of(Kind::file)) return "this is a service, which acts outside the sandbox";
  if (question.target.starts_with("/dev/")) return "this is a device";
  const bool is_secret = question.operation == "read" || question.rule.starts_with("denyRead");
  return is_secret ? "this holds secrets, which the command could keep or send on"
                   : "this is code that runs later, outside the sandbox";
}

json::object to_json(const Question& question) {
  json::array choices;
  for (const Choice choice : question.choices) choices.emplace_back(name_of(choice));
  json::object object{{"id", question.id},
                      {"session", question.session},
                      {"when", name_of(question.when)},
                      {"kind", question.kind},
                      {"operation", question.operation},
                      {"target", encode_bytes(question.target)},
                      {"grant", encode_bytes(question.grant)},
                      {"choices", std::move(choices)},
                      {"retry", question.retry},
                      {"rule", encode_bytes(question.rule)},
                      {"guarded", question.guarded},
                      {"workspace", encode_bytes(question.workspace)},
                      {"policy", question.policy},
                      {"run", question.run},
                      {"command", encode_bytes(question.command)},
                      {"program", encode_bytes(question.program)},
                      {"reason", encode_bytes(question.reason)}};
  if (!question.paths.empty()) {
    object["paths"] = encode_bytes(question.paths);
    object["diff"] = encode_bytes(question.diff);
  }
  if (question.kind != name_of(Kind::command)) return object;
  object["cwd"] = encode_bytes(question.directory);
  object["unsandboxed"] = question.unsandboxed;
  return object;
}

Question read_question(const Fields& fields) {
  std::vector<Choice> choices;
  for (const std::string& name : fields.texts("choices")) {
    if (const auto choice = named<Choice>(name)) choices.push_back(*choice);
  }
  return {.id = fields.text("id"),
          .session = fields.text("session"),
          .workspace = fields.text("workspace"),
          .policy = fields.text("policy"),
          .when = fields.choice<Moment>("when"),
          .kind = fields.text("kind"),
          .operation = fields.text("operation"),
          .target = fields.bytes("target"),
          .grant = fields.bytes("grant"),
          .rule = fields.bytes("rule"),
          .guarded = fields.flag("guarded"),
          .choices = std::move(choices),
          .retry = fields.flag("retry"),
          .run = fields.text("run"),
          .command = fields.bytes("command"),
          .program = fields.bytes("program"),
          .reason = fields.bytes("reason"),
          .directory = fields.optional_text("cwd").value_or(""),
          .unsandboxed = fields.flag("unsandboxed"),
          .paths = fields.texts("paths"),
          .diff = fields.has("diff") ? fields.bytes("diff") : ""};
}

json::object to_json(const Answer& answer) {
  json::object object{{"id", answer.id}, {"choice", name_of(answer.choice)}, {"retry", answer.retry}};
  if (answer.everywhere) object["everywhere"] = true;
  if (answer.silent) object["silent"] = true;
  return object;
}

Answer read_answer(const Fields& fields) {
  const auto choice = named<Choice>(fields.text("choice"));
  if (!choice)
    throw RpcError(Fault::invalid_choice, "no such choice; pick one of the question's \"choices\"");
  return {fields.text("id"), *choice, fields.flag("retry"), fields.flag("everywhere"), fields.flag("silent")};
}

}  // namespace sbx
