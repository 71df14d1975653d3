#include "client/sbxctl/cli/requests.hpp"

#include <fcntl.h>

#include "client/sbxctl/cli/console.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/process.hpp"
#include "policy/json/json_node.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx::ctl {
namespace {

std::optional<std::string> either(const Arguments& arguments, const std::string& operand,
                                  const std::string& option) {
  if (arguments.has(operand) && arguments.has(option))
    throw UsageError("give the " + operand + " or " + option + ", not both");
  auto value = arguments.has(operand) ? arguments.get(operand) : arguments.get(option);
  if (value && value->empty()) throw UsageError(option + " is empty");
  return value;
}

/// A pipe or one of our descriptors means nothing to the daemon, so its content travels instead.
void choose_policy(SessionOptions& options, const std::string& path) {
  FileStatus status{};
  const bool ours_alone = path.starts_with("/dev/fd/") || path.starts_with("/proc/") || path == "/dev/stdin";
  if (ours_alone || (::stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode))) {
    options.policy_text = read_all(open_file(path, O_RDONLY).get(), max_policy_bytes + 1);
  } else {
    options.policy_file = path;
  }
}

}  // namespace

Client connect(Socket socket) { return Client::connect(socket, current_environment(), program_directory()); }

SessionRequest session_request(const Arguments& arguments) {
  SessionRequest request{
      either(arguments, "name", "--session"), {}, current_directory(), current_environment()};
  const auto from_here = [&](const std::string& path) {
    return tidy_path(absolute_path(request.directory, path));
  };
  if (const auto workspace = either(arguments, "", "--workspace"))
    request.options.workspace = from_here(*workspace);
  if (const auto policy = either(arguments, "file", "--policy"))
    choose_policy(request.options, from_here(*policy));
  request.options.profile = arguments.get("--profile");
  request.options.backend = arguments.get("--backend");
  request.options.parent = arguments.get("--parent");
  return request;
}

json::object access_params(const Arguments& arguments) {
  json::object params = to_json(session_request(arguments));
  for (const char* operand : {"operation", "target"})
    params[operand] = encode_bytes(arguments.values.at(operand));
  return params;
}

json::object given_options(const Arguments& arguments, const std::vector<std::string>& names) {
  json::object params;
  for (const std::string& name : names) {
    if (const auto value = arguments.get("--" + name)) params[name] = encode_bytes(*value);
  }
  return params;
}

std::string for_each_entry(Client& client, json::object query,
                           const std::function<void(const Fields&)>& take) {
  for (;;) {
    const json::object reply = client.call("ledger.read", query);
    const Fields page(reply);
    for (const Fields& entry : page.objects("entries")) take(entry);
    if (!page.flag("more")) return page.optional_text("problem").value_or("");
    query["after"] = page.integer("cursor");
  }
}

void print_json(const json::object& object) {
  const std::string line = json_line(object);
  std::string safe;
  for (std::string_view rest = trim(line); !rest.empty();) {
    const Character character = first_character(rest);
    safe += is_invisible(character.code) ? json_escape(character.code)
                                         : std::string(rest.substr(0, character.size));
    rest.remove_prefix(character.size);
  }
  print(safe + "\n");
}

void present(const Arguments& arguments, const json::object& result,
             const std::function<void(const Fields&)>& for_people) {
  arguments.has("--json") ? print_json(result) : for_people(Fields(result));
}

}  // namespace sbx::ctl
