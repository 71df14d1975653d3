#include "client/sbxctl/approve/popup.hpp"

#include "client/sbxctl/approve/trusted_program.hpp"
#include "platform/posix/places.hpp"
#include "platform/posix/process.hpp"
#include "policy/lists.hpp"

namespace sbx::ctl {

bool run_in_popup(const std::vector<std::string>& arguments) {
  const Environment environment = current_environment();
  const auto tmux = variable(environment, "TMUX").empty() ? std::nullopt : find_trusted("tmux", environment);
  if (!tmux) return false;
  // The popup has the environment of tmux's server. Given several words, tmux starts no shell.
  std::vector<std::string> words{*tmux,
                                 "display-popup",
                                 "-E",
                                 "-w",
                                 "90%",
                                 "-h",
                                 "90%",
                                 "-d",
                                 "/",
                                 "/usr/bin/env",
                                 "SBX_RUNTIME_DIR=" + runtime_directory(environment),
                                 program_directory() + "/sbxctl"};
  append(words, arguments);
  return run_to_end(words, environment).succeeded;
}

}  // namespace sbx::ctl
