// Runs a shell command in the sandbox, and lists what was refused.

#include <iostream>
#include <span>

#include "client/remote_run.hpp"
#include "platform/posix/process.hpp"
#include "policy/text.hpp"

namespace {

int run_confined(const std::string& command) {
  sbx::RunRequest request;
  request.command = command;
  request.session.directory = sbx::current_directory();
  request.session.environment = sbx::current_environment();

  sbx::Client client =
      sbx::Client::connect(sbx::Socket::broker, request.session.environment, SBX_PROGRAMS_DIR);
  sbx::RemoteRun run(client, request);
  for (;;) {
    const sbx::RunEvent event = run.next();
    if (const auto* output = std::get_if<sbx::Output>(&event)) {
      (output->stream == sbx::Stream::output ? std::cout : std::cerr) << output->bytes << std::flush;
    } else if (const auto* result = std::get_if<sbx::RunResult>(&event)) {
      for (const sbx::Violation& violation : result->violations)
        std::cerr << "refused: " << violation.operation << ' ' << sbx::printable(violation.target) << '\n';
      return result->exit_code;
    }
  }
}

}  // namespace

int main(int count, char** words) {
  try {
    const std::span arguments(words, static_cast<std::size_t>(count));
    if (arguments.size() == 2) return run_confined(arguments[1]);
    std::cerr << "Usage: sbx-example 'SHELL COMMAND'\n";
  } catch (const std::exception& error) {
    std::cerr << "sbx-example: " << sbx::printable(error.what()) << '\n';
  }
  return sbx::exit_status::sbx_failed;
}
