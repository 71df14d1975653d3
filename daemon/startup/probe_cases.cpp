#include "daemon/startup/probe_cases.hpp"

#include <fcntl.h>
#include <csignal>
#include <cstdio>
#include "daemon/startup/probe_run.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/internet.hpp"
#include "platform/posix/process.hpp"
#include "platform/posix/system_error.hpp"
#include "platform/posix/unix_socket.hpp"
#include "policy/lists.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

struct Act {
  const char* name;
  bool is_allowed;
  const char* verb;
  std::string object;
};

socklen_t loopback_address(std::uint16_t port, sockaddr_storage& storage) {
  return write_endpoint({loopback_addresses().front(), port}, AF_INET, storage);
}

/// The port is what follows the last colon, if there is one.
bool connect_to_port(std::string_view text) {
  constexpr int time_to_be_accepted_ms = 100;
  sockaddr_storage address{};
  const socklen_t size =
      loopback_address(parse_number<std::uint16_t>(text.substr(text.rfind(':') + 1)).value_or(0), address);
  const Fd socket(::socket(AF_INET, SOCK_STREAM, 0));
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), size) != 0) return false;
  await_readable({socket.get()}, time_to_be_accepted_ms);
  return true;
}

std::pair<Fd, std::uint16_t> listen_on_loopback() {
  sockaddr_storage storage{};
  socklen_t size = loopback_address(0, storage);
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  Fd socket(check(::socket(AF_INET, SOCK_STREAM, 0), "socket"));
  check(::bind(socket.get(), address, size), "cannot listen on loopback");
  check(::listen(socket.get(), SOMAXCONN), "listen");
  check(::getsockname(socket.get(), address, &size), "getsockname");
  return {std::move(socket), read_endpoint(address, size)->port};
}

Confinement furnish(const std::string& root) {
  for (const char* folder : {"/work/parent", "/keys"}) make_private_directory(root + folder);
  for (const char* file : {"/work/parent/guarded", "/keys/key", "/plain"})
    open_file(root + file, O_WRONLY | O_CREAT, 0600);
  return {FileRules({probe_rule("/", Effect::allow, Access::read),
                     probe_rule(root + "/work", Effect::allow, Access::write),
                     probe_rule(root + "/work/parent/guarded", Effect::deny, Access::write),
                     probe_rule(root + "/keys", Effect::deny, Access::read)})};
}

}  // namespace

bool perform_act(std::string_view verb, const std::string& object) {
  if (verb == "read") return static_cast<bool>(Fd(::open(object.c_str(), O_RDONLY)));
  if (verb == "write") return static_cast<bool>(Fd(::open(object.c_str(), O_WRONLY | O_CREAT, 0600)));
  if (verb == "delete") return ::unlink(object.c_str()) == 0;
  if (verb == "rename") return std::rename(object.c_str(), (object + ".moved").c_str()) == 0;
  if (verb == "socket") return static_cast<bool>(try_connect(object));
  if (verb == "port") return connect_to_port(object);
  if (verb == "proxy") return connect_to_port(variable(current_environment(), "http_proxy"));
  // A process ignores this signal unless it has asked for it.
  const auto process = parse_number<pid_t>(object);
  return verb == "signal" && process > 0 && ::kill(*process, SIGURG) == 0;
}

std::vector<ProbeCase> try_acts(Backend& backend, const std::string& scratch,
                                const std::vector<std::string>& actor) {
  const std::string root = real_path(scratch);
  const Confinement confinement = furnish(root);
  const Fd socket = listen_at(root + "/socket");
  const auto [listener, port] = listen_on_loopback();
  const std::vector<Act> acts{{"read a file", true, "read", root + "/plain"},
                              {"write in the workspace", true, "write", root + "/work/new"},
                              {"reach the proxy", true, "proxy", ""},
                              {"write outside", false, "write", root + "/new"},
                              {"delete outside", false, "delete", root + "/plain"},
                              {"read a denied file", false, "read", root + "/keys/key"},
                              {"write in a denied folder", false, "write", root + "/keys/new"},
                              {"write a guarded file", false, "write", root + "/work/parent/guarded"},

                              {"connect to a port of the host", false, "port", std::to_string(port)},
                              {"connect to a socket of the host", false, "socket", root + "/socket"},
                              {"signal a process outside", false, "signal", std::to_string(::getpid())},
                              // Last, since doing it bare takes the guarded file away.
                              {"rename a guarded file's folder", false, "rename", root + "/work/parent"}};
  std::vector<ProbeCase> trials;
  trials.reserve(acts.size());
  for (const Act& act : acts) {
    std::vector<std::string> words = actor;
    append(words, {act.verb, act.object});
    const ProbeRun run =
        run_probe(backend, confinement,
                  {words, {{"http_proxy", "http://127.0.0.1:" + std::to_string(proxy_port)}}, root});
    const bool succeeded =
        run.wait_status == 0 && (run.reached_proxy || std::string_view(act.verb) != "proxy");
    trials.push_back({act.name, act.is_allowed, succeeded, run.saw_refusal,
                      act.is_allowed || succeeded || perform_act(act.verb, act.object)});
  }
  return trials;
}

}  // namespace sbx
