#include "platform/seatbelt/launch.hpp"

#include <cstdint>
#include <string>
#include <vector>

#include "platform/seatbelt/old_bash.hpp"
#include "platform/seatbelt/profile.hpp"
#include "policy/environment.hpp"
#include "policy/path.hpp"

namespace sbx::seatbelt {

namespace {

/// On Linux the gate leads any connection to the proxy. Here each program has to be told.
void name_proxy(Environment& environment, const std::string& port) {
  environment.emplace("NODE_USE_ENV_PROXY", "1");
  if (!environment.contains("GIT_SSH"))
    environment.emplace("GIT_SSH_COMMAND",
                        "ssh -o ProxyCommand='/usr/bin/nc -X 5 -x 127.0.0.1:" + port + " %h %p'");
  // Java would connect to ::ffff:127.0.0.1, which is not `localhost` to Seatbelt.
  std::string& java = environment["JAVA_TOOL_OPTIONS"];
  java += java.empty() ? "-Djava.net.preferIPv4Stack=true" : " -Djava.net.preferIPv4Stack=true";
  for (const char* scheme : {" -Dhttp", " -Dhttps"})
    java.append(scheme).append(".proxyHost=127.0.0.1").append(scheme).append(".proxyPort=").append(port);
}

}  // namespace

order::Launch adapted(order::Launch launch, const Confinement& confinement, RunPorts ports) {
  Environment& environment = launch.environment;
  const auto url = [](std::uint16_t port) { return "http://127.0.0.1:" + std::to_string(port); };
  for (auto& [name, value] : environment) {
    if (value == url(proxy_port)) value = url(ports.proxy);
  }
  environment["SBX_ACTION_PORT"] = std::to_string(ports.actions);
  if (!confinement.network.is_unfiltered()) name_proxy(environment, std::to_string(ports.proxy));
  // The TLS of cargo's own git needs the keychain's service.
  environment.emplace("CARGO_NET_GIT_FETCH_WITH_CLI", "true");
  if (const OwnFolders own = OwnFolders::of(confinement); !own.owner.empty()) {
    environment["DIRHELPER_USER_DIR_SUFFIX"] = own.name;
    // For zsh's here-documents.
    environment["TMPPREFIX"] = child_path(own.owner, "zsh");
  }
  std::vector<std::string>& words = launch.words;
  if (words.size() == 4 && (words[0] == "bash" || words[0] == "/bin/bash") && words[1] == "-c" &&
      words[2] == "--")
    words[3] = without_quoted_documents(words[3]);
  return launch;
}

}  // namespace sbx::seatbelt
