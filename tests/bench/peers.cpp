#include "tests/bench/peers.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <filesystem>
#include <map>
#include <memory>

#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "tests/bench/rpc_child.hpp"

namespace sbx::bench {
namespace {

std::string package_folder(const std::string& name) {
  const std::string folder = variable(current_environment(), "SBX_PEERS");
  return (folder.empty() ? "/var/cache/sbx-peers" : folder) + "/node_modules/" + name;
}

std::string installed(std::string file) {
  if (::access(file.c_str(), R_OK) != 0)
    throw std::runtime_error(file + " is missing; ./dev bench peers installs it");
  return file;
}

std::string processor() {
  utsname system{};
  check(::uname(&system), "uname");
  return system.machine;
}

/// The makers ship each native program in a package for its platform.
std::string native_package(const std::string& name) {
  return package_folder(name + (processor() == "x86_64" ? "-linux-x64" : "-linux-arm64"));
}

Words credentials(const Stage& stage) { return {stage.home() + "/.ssh", stage.home() + "/.aws"}; }

Words writable(const Stage& stage) {
  return {stage.workspace(), stage.home() + "/.cache", "/tmp", "/var/tmp", "/dev/shm"};
}

/// sandbox-runtime and landstrip read the same `filesystem`.
std::string write_policy(const Stage& stage, const std::string& name, const Words& devices,
                         std::string_view network) {
  const auto list = [](const Words& paths) { return json::array(paths.begin(), paths.end()); };
  const std::string git = stage.workspace() + "/.git";
  const json::object filesystem{{"allowWrite", list(followed_by(writable(stage), devices))},
                                {"denyWrite", list({git + "/hooks", git + "/config"})},
                                {"denyRead", list(credentials(stage))}};
  std::string file = child_path(stage.home(), name + ".json");
  write_file(file, json_line(json::object{{"filesystem", filesystem}, {"network", parse_object(network)}}));
  return file;
}

Runner bwrap(const Stage& stage) { return prefixed(stage.environment(), plain_bwrap(stage)); }

Runner landstrip(const Stage& stage) {
  const std::string program = installed(native_package("@landstrip/landstrip") + "/bin/landstrip");
  const std::string policy = write_policy(stage, "landstrip", {"/dev/null"}, R"({"allowNetwork": false})");
  return prefixed(stage.environment(), {program, "run", "--policy", policy, "--"});
}

constexpr const char* codex_settings = R"(check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features.plugins = false
features.apps = false
default_permissions = "bench"
[permissions.bench]
extends = ":workspace"
[permissions.bench.filesystem]
)";

Runner codex(const Stage& stage) {
  const std::string program =
      installed(native_package("@openai/codex") + "/vendor/" + processor() + "-unknown-linux-musl/bin/codex");
  std::string settings = codex_settings;
  const auto set = [&](const std::string& path, const char* access) {
    settings.append(trim(json_line(json::string(path)))).append(" = \"").append(access).append("\"\n");
  };
  for (const std::string& path : credentials(stage)) set(path, "deny");
  // Its profile has the workspace and /tmp. Each further writable tree costs it several mounts.
  set(stage.home() + "/.cache", "write");
  write_file(stage.home() + "/.codex/config.toml", settings);
  return prefixed(stage.environment(), {program, "sandbox", "--"});
}

std::string runtime_file(const std::string& name) {
  return installed(package_folder("@anthropic-ai/sandbox-runtime") + "/dist/" + name);
}

std::string runtime_policy(const Stage& stage) {
  return write_policy(stage, "sandbox-runtime", {}, R"({"allowedDomains": [], "deniedDomains": []})");
}

Runner runtime_command(const Stage& stage) {
  return prefixed(stage.environment(), {installed(node_program()), runtime_file("cli.js"), "--settings",
                                        runtime_policy(stage), "--"});
}

Runner runtime_library(const Stage& stage) {
  const std::map<std::string, std::string> files{
#include "peers_driver.inc"
  };
  const std::string driver = stage.home() + "/warm-runtime.mjs";
  write_file(driver, files.at("warm-runtime.mjs"));
  const auto host = std::make_shared<RpcChild>(
      Words{installed(node_program()), driver, runtime_file("index.js"), runtime_policy(stage)},
      stage.environment());
  return [host](const Words& command) {
    const json::object result = host->call("run", {{"command", shell_line(command)}});
    const Fields fields(result);
    return Ending{fields.flag("succeeded"), fields.integer("bytes"), fields.bytes("beginning")};
  };
}

}  // namespace

Words plain_bwrap(const Stage& stage) {
  return followed_by(split("bwrap --unshare-all --new-session --die-with-parent --ro-bind / / --dev /dev "
                           "--proc /proc --bind /tmp /tmp",
                           ' '),
                     {"--bind", stage.workspace(), stage.workspace()});
}

void plant_credentials(const Stage& stage) {
  for (const std::string& folder : credentials(stage)) write_file(folder + "/key", "not a real one\n");
  std::filesystem::create_directory(stage.home() + "/.cache");
}

std::vector<Contender> admit_peers(const Stage& stage) {
  std::vector<Contender> peers;
  for (const auto& peer : {std::pair{"bwrap", &bwrap},
                           {"landstrip", &landstrip},
                           {"codex", &codex},
                           {"sandbox-runtime, warm", &runtime_library},
                           {"sandbox-runtime, command", &runtime_command}})
    peers.push_back(admit(stage, peer.first, [&] { return peer.second(stage); }));
  return peers;
}

Words peer_versions(const Stage& stage) {
  Words versions;
  if (const Printed bwrap = run_to_end({"sh", "-c", "bwrap --version"}, stage.environment()); bwrap.succeeded)
    versions.emplace_back(trim(bwrap.text));
  for (const std::string& name :
       Words{"@landstrip/landstrip", "@openai/codex", "@anthropic-ai/sandbox-runtime"}) {
    if (const auto text = try_read_file(package_folder(name) + "/package.json")) {
      const json::object package = parse_object(*text);
      versions.push_back("`" + name + "` " + Fields(package).text("version"));
    }
  }
  return versions;
}

}  // namespace sbx::bench
