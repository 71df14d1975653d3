#include <fcntl.h>

#include <boost/json/value.hpp>
#include <cstdio>
#include <filesystem>

#include "client/authoring/toolchains.hpp"
#include "client/sbxctl/cli/console.hpp"
#include "client/sbxctl/cli/requests.hpp"
#include "client/sbxctl/commands/commands.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/places.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/put_file.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/load/document.hpp"
#include "policy/load/schema.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx::ctl {
namespace {

constexpr std::chrono::seconds time_for_answers{10};

bool user_accepts(const Arguments& arguments, const std::string& offer) {
  if (arguments.has("--yes")) return true;
  if (arguments.has("--json") || arguments.has("--print") || ::isatty(STDIN_FILENO) == 0 ||
      ::isatty(STDERR_FILENO) == 0)
    return false;
  write_all(STDERR_FILENO, "[sbx] " + offer + "? [y/N] ");
  std::string line;
  for (std::string key; !(key = read_all(STDIN_FILENO, 1)).empty() && key != "\n";) line += key;
  const std::string answer = lower_case(trim(line));
  return answer == "y" || answer == "yes";
}

void offer_hosts(std::vector<Toolchain>& toolchains, const Arguments& arguments) {
  for (Toolchain& toolchain : toolchains) {
    toolchain.accepted = !toolchain.hosts.empty() &&
                         user_accepts(arguments, "Let commands reach " + join(toolchain.hosts, ", ") +
                                                     " for " + toolchain.name);
  }
}

/// Under a name that no earlier copy has.
std::string keep_copy(const std::string& file) {
  std::string copy = file + ".bak";
  for (int number = 2; host_disk().exists(copy); ++number) copy = file + ".bak" + std::to_string(number);
  std::filesystem::copy_file(file, copy);
  return copy;
}

/// Returns the name of the old policy's copy, if there was one.
std::optional<std::string> save(const Places& places, const std::string& text, bool force) {
  const std::string file = places.user_policy();
  if (!host_disk().exists(places.config)) make_private_directory(places.config);
  auto copy = force && host_disk().exists(real_path(file)) ? std::optional(keep_copy(file)) : std::nullopt;
  put_file(child_path(places.config, schema_file_name), policy_schema(), true);
  put_file(file, text, force);
  return copy;
}

json::array toolchains_json(const std::vector<Toolchain>& toolchains) {
  json::array list;
  for (const Toolchain& one : toolchains)
    list.push_back({{"name", one.name}, {"hosts", encode_bytes(one.hosts)}, {"allowed", one.accepted}});
  return list;
}

void print_outcome(const Fields& outcome) {
  if (!outcome.flag("written")) return print(outcome.text("policy"));
  print_line("Wrote " + outcome.text("file"));
  if (outcome.has("backup")) print_line("Kept the old policy as " + outcome.text("backup"));
  std::vector<std::vector<std::string>> rows;
  for (const Fields& toolchain : outcome.objects("toolchains")) {
    const std::string hosts = join(toolchain.texts("hosts"), ", ");
    const std::string state = toolchain.flag("allowed") ? "allowed: " : "not allowed, left as a comment: ";
    rows.push_back({"  " + toolchain.text("name"), hosts.empty() ? "named no registry" : state + hosts});
  }
  print_table(rows);
  print_line("When something is refused, run: sbxctl policy suggest");
}

int refuse_to_replace(const Arguments& arguments, const std::string& file) {
  const std::string message =
      printable(file) + " exists; --print shows the new policy, and --force writes it and keeps a copy";
  tell(message);
  if (arguments.has("--json")) print_json({{"error", "policy-exists"}, {"message", message}});
  return exit_no;
}

}  // namespace

int init_policy(const Arguments& arguments) {
  const Environment environment = current_environment();
  const Places places = find_places(environment);
  const std::string file = places.user_policy();
  const bool writes = !arguments.has("--print");
  if (writes && !arguments.has("--force") && host_disk().exists(file))
    return refuse_to_replace(arguments, file);

  std::vector<Toolchain> toolchains = find_toolchains(environment, places.home, time_for_answers);
  offer_hosts(toolchains, arguments);
  const std::string text = first_policy(
      toolchains, has_a_screen(environment) &&
                      user_accepts(arguments, "Open a popup or a window when a command needs your answer"));
  // A policy that does not load would stop every run.
  parse_document(text, file, Layer::user);
  json::object outcome{{"file", encode_bytes(file)},
                       {"written", writes},
                       {"toolchains", toolchains_json(toolchains)},
                       {"policy", text}};
  if (const auto copy = writes ? save(places, text, arguments.has("--force")) : std::nullopt)
    outcome["backup"] = encode_bytes(*copy);
  present(arguments, outcome, print_outcome);
  return 0;
}

}  // namespace sbx::ctl
