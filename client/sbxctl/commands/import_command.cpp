#include <fcntl.h>

#include <boost/json/parse.hpp>

#include "client/sbxctl/cli/console.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/import/import.hpp"
#include "policy/policy_error.hpp"
#include "protocol/rpc/rpc_error.hpp"

namespace sbx::ctl {
namespace {

/// Fails as the daemon does for a bad policy, so that `--json` names the same error.
Imported import_file(const std::string& file) {
  try {
    const std::string bytes = read_all(open_file(file, O_RDONLY).get(), max_policy_bytes + 1);
    return import_policy(parse_json_file(bytes, file));
  } catch (const PolicyError& error) {
    throw RpcError(Fault::invalid_policy, error.what());
  } catch (const SystemError& error) {
    throw RpcError(Fault::invalid_policy, "cannot import " + file + ": " + error.what());
  }
}

}  // namespace

int import_settings(const Arguments& arguments) {
  const Imported imported = import_file(arguments.values.at("file"));
  if (arguments.has("--json")) {
    json::parse_options with_comments;
    with_comments.allow_comments = true;
    print_json({{"format", imported.format},
                {"policy", json::parse(imported.policy, {}, with_comments)},
                {"notes", json::array(imported.notes.begin(), imported.notes.end())}});
    return 0;
  }
  print(imported.policy);
  for (const std::string& note : imported.notes) tell(note);
  return 0;
}

}  // namespace sbx::ctl
