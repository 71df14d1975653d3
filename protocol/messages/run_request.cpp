#include "protocol/messages/run_request.hpp"

#include <boost/json/value.hpp>

#include <algorithm>
#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx {

namespace {

void read_command(const Fields& fields, RunRequest& request) {
  if (std::ranges::count(std::array{fields.has("shell"), fields.has("argv"), fields.has("declared")}, true) !=
      1)
    Fields::fail("argv", R"(or "shell" or "declared" is needed, and only one of them)");
  if (fields.has("values") && !fields.has("declared")) Fields::fail("values", R"(is only for "declared")");
  if (fields.has("declared")) {
    request.declared = {fields.text("declared"), read_values(fields)};
  } else if (fields.has("shell")) {
    request.command = fields.text("shell");
  } else {
    std::vector<std::string> words = fields.texts("argv");
    if (words.empty()) Fields::fail("argv", "must name a program");
    request.command = std::move(words);
  }
}

OutputLimits read_limits(const Fields& fields) {
  fields.only({"lines", "lineLength", "bytes"});
  OutputLimits limits;
  for (const OutputLimitRange& range : output_limit_ranges) {
    if (fields.has(range.field)) limits.*range.limit = fields.integer(range.field, range.least, range.most);
  }
  return limits;
}

void read_job(const Fields& fields, RunRequest& request) {
  if (fields.has("terminal")) {
    fields.object("terminal").only({"rows", "columns"});
    request.terminal = read_terminal_size(fields.object("terminal"));
  }
  request.background = fields.flag("background");
  if (request.background && request.shape) Fields::fail("shape", R"(excludes "background")");
  if (fields.has("resultFile") && !request.background)
    Fields::fail("resultFile", R"(is only for "background": true)");
  if (fields.has("resultFile")) request.result_file = fields.absolute_path("resultFile");
}

}  // namespace

TerminalSize read_terminal_size(const Fields& fields) {
  TerminalSize size;
  if (fields.has("rows")) size.rows = static_cast<std::uint16_t>(fields.integer("rows", 1, UINT16_MAX));
  if (fields.has("columns"))
    size.columns = static_cast<std::uint16_t>(fields.integer("columns", 1, UINT16_MAX));
  return size;
}

TemplateValues read_values(const Fields& fields) {
  TemplateValues values;
  if (!fields.has("values")) return values;
  const Fields given = fields.object("values");
  for (const auto& field : given.raw())
    values[field.key()] =
        field.value().is_array() ? given.texts(field.key()) : std::vector{given.text(field.key())};
  return values;
}

json::object to_json(const TemplateValues& values) {
  json::object object;
  for (const auto& [name, words] : values) object[name] = encode_bytes(words);
  return object;
}

std::string read_reason(const Fields& fields) {
  constexpr std::size_t longest = 2000;
  std::string reason = fields.text("reason");
  if (trim(reason).empty() || reason.size() > longest)
    Fields::fail("reason", "must say why, in 1 to 2,000 bytes");
  return reason;
}

json::object to_json(const RunRequest& request) {
  json::object object = to_json(request.session);
  if (request.declared) {
    object["declared"] = encode_bytes(request.declared->name);
    object["values"] = to_json(request.declared->values);
  } else {
    object[std::holds_alternative<std::string>(request.command) ? "shell" : "argv"] =
        std::visit([](const auto& command) { return encode_bytes(command); }, request.command);
  }
  object["umask"] = request.umask;
  if (request.timeout) object["timeout"] = *request.timeout;
  object["stdin"] = request.has_input;
  object["mergeOutput"] = request.merge_output;
  if (request.unsandboxed) object["unsandboxed"] = true;
  if (request.unsandboxed) object["reason"] = encode_bytes(request.reason);
  if (const auto& size = request.terminal)
    object["terminal"] = {{"rows", size->rows}, {"columns", size->columns}};
  if (request.background) object["background"] = true;
  if (request.result_file) object["resultFile"] = encode_bytes(*request.result_file);
  if (const auto& limits = request.shape)
    object["shape"] = {
        {"lines", limits->lines}, {"lineLength", limits->line_length}, {"bytes", limits->bytes}};
  return object;
}

RunRequest read_run_request(const Fields& fields) {
  RunRequest request;
  if (!fields.has("cwd")) Fields::fail("cwd", "is missing");
  request.session = read_session_request(fields);
  read_command(fields, request);
  if (fields.has("umask")) request.umask = static_cast<unsigned>(fields.integer("umask", 0, 0777));
  request.timeout = fields.seconds("timeout");
  request.has_input = fields.flag("stdin");
  request.merge_output = fields.flag("mergeOutput");
  request.unsandboxed = fields.flag("unsandboxed");
  if (request.unsandboxed && request.declared)
    Fields::fail("unsandboxed", R"(excludes "declared": the policy says where that runs)");
  if (!request.unsandboxed && fields.has("reason"))
    Fields::fail("reason", R"(is only for "unsandboxed": true)");
  if (request.unsandboxed) request.reason = read_reason(fields);
  if (fields.has("shape")) request.shape = read_limits(fields.object("shape"));
  read_job(fields, request);
  return request;
}

}  // namespace sbx
