#include "platform/supervision.hpp"

#include "protocol/bytes.hpp"
#include "protocol/message.hpp"
#include "protocol/network_json.hpp"
#include "protocol/rule_json.hpp"
#include "protocol/session_request.hpp"

namespace sbx {
namespace {

/// Programs can be replaced under a running daemon, so a supervisor checks that it understands it.
constexpr int supervision_version = 1;

std::string line_of(const order::Confine& confine) {
  json::array files;
  for (const FileRule& rule : confine.confinement.files.list()) files.push_back(to_json(rule));
  return notification_line("confine", {{"version", supervision_version},
                                       {"files", std::move(files)},
                                       {"network", to_json(confine.confinement.network)}});
}

order::Confine read_confine(const Fields& fields) {
  if (fields.integer("version") != supervision_version) {
    throw RpcError(Fault::unsupported_protocol, "sbx was upgraded under its daemon; run: sbxctl shutdown");
  }
  std::vector<FileRule> files;
  for (const Fields& rule : fields.objects("files")) files.push_back(read_file_rule(rule));
  return {{FileRules(std::move(files)), read_network_rules(fields.object("network"))}};
}

std::string line_of(const order::Launch& launch) {
  return notification_line("launch", {{"words", encode_bytes(launch.words)},
                                      {"env", encode_environment(launch.environment)},
                                      {"cwd", encode_bytes(launch.directory)},
                                      {"umask", launch.umask},
                                      {"merge", launch.merge_output},
                                      {"unconfined", !launch.confined}});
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
  return {fields.integer("ticket"),
          {Host::parse(fields.text("host")).value(), static_cast<std::uint16_t>(fields.integer("port"))},
          fields.flag("blocks"),
          fields.bytes("program"),
          fields.small_integer("pid")};
}

std::string line_of(const report::NotStarted& failure) {
  return notification_line("not-started",
                           {{"error", failure.error}, {"message", encode_bytes(failure.message)}});
}

std::string line_of(const report::Exited& exited) {
  return notification_line("exited", {{"status", exited.wait_status}, {"left", exited.left_running}});
}

[[noreturn]] void unknown(const Message& message) {
  throw RpcError(Fault::unknown_method, "unknown message between daemon and supervisor: " + message.method);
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
  if (message.method != "launch") unknown(message);
  return order::Launch{fields.texts("words"), read_environment(fields, "env"),
                       fields.text("cwd"),    static_cast<unsigned>(fields.integer("umask")),
                       fields.flag("merge"),  !fields.flag("unconfined")};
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
  return report::Exited{fields.small_integer("status"), fields.small_integer("left")};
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
