#include "protocol/run_request.hpp"

#include <boost/json/value.hpp>

#include "policy/text.hpp"
#include "protocol/bytes.hpp"

namespace sbx {

json::object to_json(const RunRequest& request) {
  json::object object = to_json(request.session);
  object[std::holds_alternative<std::string>(request.command) ? "shell" : "argv"] =
      std::visit([](const auto& command) { return encode_bytes(command); }, request.command);
  object["umask"] = request.umask;
  if (request.timeout) object["timeout"] = *request.timeout;
  object["stdin"] = request.has_input;
  object["mergeOutput"] = request.merge_output;
  return object;
}

RunRequest read_run_request(const Fields& fields) {
  RunRequest request;
  if (!fields.has("cwd")) Fields::fail("cwd", "is missing");
  request.session = read_session_request(fields);
  if (fields.has("shell") == fields.has("argv")) Fields::fail("argv", "or \"shell\" is needed, and not both");
  if (fields.has("shell")) {
    request.command = fields.text("shell");
  } else {
    std::vector<std::string> words = fields.texts("argv");
    if (words.empty()) Fields::fail("argv", "must name a program");
    request.command = std::move(words);
  }
  if (fields.has("umask")) request.umask = static_cast<unsigned>(fields.integer("umask", 0, 0777));
  request.timeout = fields.seconds("timeout");
  request.has_input = fields.flag("stdin");
  request.merge_output = fields.flag("mergeOutput");
  return request;
}

}  // namespace sbx
