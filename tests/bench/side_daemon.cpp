#include "tests/bench/side_daemon.hpp"

#include "platform/posix/process.hpp"
#include "policy/path.hpp"

namespace sbx::bench {

SideDaemon::SideDaemon(const Stage& stage, const std::string& name)
    : stage_(stage), environment_(stage.environment_for(name)) {}

SideDaemon::~SideDaemon() { run_to_end(stage_.sbxctl({"shutdown", "--force"}), environment_); }

Client SideDaemon::connect() const {
  return Client::connect(Socket::admin, environment_, parent_path(stage_.sbxctl({}).front()));
}

Client& SideDaemon::client() {
  if (!client_) client_.emplace(connect());
  return *client_;
}

pid_t SideDaemon::process() {
  const json::object status = client().call("daemon.status");
  return Fields(status).small_integer("pid");
}

RunRequest SideDaemon::request(const Words& command) const {
  RunRequest request;
  request.session.directory = stage_.workspace();
  request.session.environment = environment_;
  request.command = command;
  return request;
}

void run_through(Client& client, const RunRequest& request) {
  RemoteRun run(client, request);
  RunEvent event = run.next();
  while (!std::holds_alternative<RunResult>(event)) event = run.next();
  if (const auto& result = std::get<RunResult>(event); result.exit_code != 0)
    throw std::runtime_error("a run failed: " + json_line(to_json(result)));
}

}  // namespace sbx::bench
