#include "platform/backend/supervision.hpp"

#include "protocol/messages/network_json.hpp"
#include "protocol/messages/rule_json.hpp"
#include "protocol/messages/session_request.hpp"
#include "protocol/rpc/bytes.hpp"
#include "protocol/rpc/message.hpp"

namespace sbx {
namespace {

/// Programs can be replaced under a running daemon, so a supervisor checks that it understands it.
constexpr int supervision_version = 1;

json::array encode_rules(const FileRules& rules) {
  json::array list;
  for (const FileRule& rule : rules.list()) list.push_back(to_json(rule));
  return list;
}

FileRules read_rules(const Fields& fields, std::string_view key) {
  std::vector<FileRule> rules;
  for (const Fields& rule : fields.objects(key)) rules.push_back(read_file_rule(rule));
  return FileRules(std::move(rules));
}

std::string line_of(const order::Confine& confine) {
  return notification_line("confine", {{"version", supervision_version},
                                       {"files", encode_rules(confine.confinement.files)},
                                       {"network", to_json(confine.confinement.network)},
                                       {"undo", encode_rules(confine.confinement.undo_scope)},
                                       {"observe", name_of(confine.confinement.observe)}});
}

order::Confine read_confine(const Fields& fields) {
  if (fields.integer("version") != supervision_version) {
    throw RpcError(Fault::unsupported_protocol, "sbx was upgraded under its daemon; run: sbxctl shutdown");
  }
  return {{read_rules(fields, "files"), read_network_rules(fields.object("network")),
           read_rules(fields, "undo"),
           fields.has("observe") ? fields.choice<Observe>("observe") : Observe::all}};
}

std::string line_of(const order::Launch& launch) {
  json::object params{
      {"words", encode_bytes(launch.words)},   {"env", encode_environment(launch.environment)},
      {"cwd", encode_bytes(launch.directory)}, {"umask", launch.umask},
      {"merge", launch.merge_output},          {"unconfined", !launch.confined},
      {"terminal", launch.terminal},           {"no-input", launch.no_input}};
  if (const auto& undo = launch.undo)
    params["undo"] = {{"folder", encode_bytes(undo->folder)},
                      {"header", journal::line_of(undo->header)},
                      {"bytes", undo->max_bytes}};
  if (launch.group.empty()) return notification_line("launch", std::move(params));
  // Under a name of its own, so that an older supervisor refuses it and does not overlook the group.
  params["group"] = encode_bytes(launch.group);
  return notification_line("launch-limited", std::move(params));
}

order::Launch read_launch(const Fields& fields) {
  order::Launch launch{fields.texts("words"),  read_environment(fields, "env"),
                       fields.text("cwd"),     static_cast<unsigned>(fields.integer("umask", 0, 0777)),
                       fields.flag("merge"),   !fields.flag("unconfined"),
                       fields.flag("terminal")};
  if (launch.words.empty()) Fields::fail("words", "must name a program");
  launch.no_input = fields.flag("no-input");
  launch.group = fields.optional_text("group").value_or("");
  if (!fields.has("undo")) return launch;
  const Fields undo = fields.object("undo");
  const journal::Record header = journal::parse(undo.text("header"));
  if (!std::holds_alternative<journal::Header>(header)) Fields::fail("header", "must begin a journal");
  launch.undo = {undo.text("folder"), std::get<journal::Header>(header), undo.integer("bytes")};
  return launch;
}

std::string line_of(const order::Signal& signal) {
  return notification_line("signal", {{"number", signal.number}});
}
std::string line_of(const order::End&) { return notification_line("end", {}); }
std::string line_of(const order::Release& release) {
  return notification_line(
      "release", {{"ticket", release.ticket}, {"again", release.judge_again}, {"error", release.error}});
}

std::string line_of(const report::Refused& refused) {
  return notification_line("refused", {{"violation", to_json(refused.violation)},
                                       {"ticket", refused.ticket},
                                       {"generation", refused.generation}});
}

std::string line_of(const report::Abandoned& abandoned) {
  return notification_line("abandoned", {{"ticket", abandoned.ticket}});
}
std::string line_of(const report::Confined& confined) {
  return notification_line("confined", {{"fully", confined.fully}});
}

std::string line_of(const report::Dial& dial) {
  return notification_line("dial", {{"ticket", dial.ticket},
                                    {"host", dial.destination.host.text()},
                                    {"port", dial.destination.port},
                                    {"blocks", dial.blocks},
                                    {"program", encode_bytes(dial.program)},
                                    {"pid", dial.pid}});
}

report::Dial read_dial(const Fields& fields) {
  const auto host = Host::parse(fields.text("host"));
  if (!host) Fields::fail("host", "must be a name or an address");
  return {fields.integer("ticket"),
          {*host, static_cast<std::uint16_t>(fields.integer("port", 0, UINT16_MAX))},
          fields.flag("blocks"),
          fields.bytes("program"),
          fields.small_integer("pid")};
}

std::string line_of(const report::NotStarted& failure) {
  return notification_line("not-started",
                           {{"error", failure.error}, {"message", encode_bytes(failure.message)}});
}

std::string line_of(const report::Exited& exited) {
  return notification_line("exited", {{"status", exited.wait_status},
                                      {"left", exited.left_running},
                                      {"undo", name_of(exited.undo)},
                                      {"remarks", encode_bytes(exited.remarks)}});
}

[[noreturn]] void unknown(const Message& message) {
  throw RpcError(Fault::unknown_method, "sbxd and sbx-warden are of different releases (" + message.method +
                                            "); run: sbxctl shutdown");
}

}  // namespace

std::string order_line(const Order& order) {
  return std::visit([](const auto& message) { return line_of(message); }, order);
}

std::string report_line(const Report& report) {
  return std::visit([](const auto& message) { return line_of(message); }, report);
}

Order parse_order(std::string_view line) {
  const Message message = parse_message(line);
  const Fields fields = message.fields();
  if (message.method == "confine") return read_confine(fields);
  if (message.method == "signal") return order::Signal{fields.small_integer("number")};
  if (message.method == "end") return order::End{};
  if (message.method == "release")
    return order::Release{fields.integer("ticket"), fields.flag("again"), fields.small_integer("error")};
  if (message.method != "launch" && message.method != "launch-limited") unknown(message);
  return read_launch(fields);
}

Report parse_report(std::string_view line) {
  const Message message = parse_message(line);
  const Fields fields = message.fields();
  if (message.method == "refused") {
    return report::Refused{read_violation(fields.object("violation")), fields.integer("ticket"),
                           fields.integer("generation")};
  }
  if (message.method == "abandoned") return report::Abandoned{fields.integer("ticket")};
  if (message.method == "confined") return report::Confined{fields.flag("fully")};
  if (message.method == "dial") return read_dial(fields);
  if (message.method == "not-started")
    return report::NotStarted{fields.small_integer("error"), fields.text("message")};
  if (message.method != "exited") unknown(message);
  return report::Exited{fields.small_integer("status"), fields.small_integer("left"),
                        fields.has("undo") ? fields.choice<Undoable>("undo") : Undoable::off,
                        fields.texts("remarks")};
}

std::string handover_label(const Handover& handover) {
  return json_line(json::object{{"service", name_of(handover.service)},
                                {"ticket", handover.ticket},
                                {"program", encode_bytes(handover.program)},
                                {"pid", handover.pid}});
}

Handover parse_handover(std::string_view label) {
  const json::object object = parse_object(label);
  const Fields fields(object);
  return {fields.choice<Service>("service"), fields.integer("ticket"), fields.bytes("program"),
          fields.small_integer("pid")};
}

}  // namespace sbx
