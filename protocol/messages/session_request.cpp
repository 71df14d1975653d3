#include "protocol/messages/session_request.hpp"

#include <boost/json/value.hpp>

#include "protocol/rpc/bytes.hpp"

namespace sbx {
namespace {

std::string checked_name(std::string name) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-:@+";
  if (name.empty() || name.size() > 128 || name.find_first_not_of(letters) != std::string::npos ||
      name.front() == '.' || name.front() == '-') {
    Fields::fail("name",
                 "of a session must be 1 to 128 letters, digits and ._-:@+, and not start with . or -");
  }
  return name;
}

void read_session(const Fields& session, SessionRequest& request) {
  session.only({"name", "workspace", "profile", "policyFile", "policyText", "backend", "parent"});
  if (session.has("parent")) request.options.parent = checked_name(session.text("parent"));
  if (session.has("name")) request.name = checked_name(session.text("name"));
  if (session.has("workspace")) request.options.workspace = session.absolute_path("workspace");
  if (session.has("policyFile")) request.options.policy_file = session.absolute_path("policyFile");
  if (session.has("policyText")) request.options.policy_text = session.bytes("policyText");
  if (session.has("policyFile") && session.has("policyText"))
    Fields::fail("policyText", "excludes \"policyFile\"");
  request.options.profile = session.optional_text("profile");
  request.options.backend = session.optional_text("backend");
}

}  // namespace

json::value encode_environment(const Environment& environment) {
  json::array entries;
  for (const auto& [name, value] : environment)
    entries.push_back(encode_bytes(std::string(name).append("=").append(value)));
  return entries;
}

Environment read_environment(const Fields& fields, std::string_view key) {
  Environment environment;
  for (const std::string& entry : fields.texts(key)) {
    const std::size_t equals = entry.find('=');
    if (equals == 0 || equals == std::string::npos) Fields::fail(key, "must be a list of NAME=VALUE");
    environment[entry.substr(0, equals)] = entry.substr(equals + 1);
  }
  return environment;
}

json::object to_json(const SessionRequest& request) {
  json::object session;
  const auto put = [&](const char* key, const std::optional<std::string>& value) {
    if (value) session[key] = encode_bytes(*value);
  };
  put("name", request.name);
  put("workspace", request.options.workspace);
  put("profile", request.options.profile);
  put("policyFile", request.options.policy_file);
  put("policyText", request.options.policy_text);
  put("backend", request.options.backend);
  put("parent", request.options.parent);
  return {{"session", std::move(session)},
          {"cwd", encode_bytes(request.directory)},
          {"env", encode_environment(request.environment)}};
}

SessionRequest read_session_request(const Fields& fields) {
  SessionRequest request;
  if (fields.has("session") && fields.raw().at("session").is_string()) {
    request.name = checked_name(fields.text("session"));
  } else if (fields.has("session")) {
    read_session(fields.object("session"), request);
  }
  if (fields.has("cwd")) {
    request.directory = fields.absolute_path("cwd");
  } else if (!request.name && !request.options.workspace) {
    Fields::fail("cwd", "is missing, and no session or workspace is named");
  } else {
    request.directory = request.options.workspace.value_or("/");
  }
  request.environment = read_environment(fields, "env");
  return request;
}

}  // namespace sbx
