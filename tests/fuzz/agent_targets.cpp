#include <boost/json/value.hpp>
#include <string>

#include "client/agents/claude_command.hpp"
#include "client/agents/tool_paths.hpp"
#include "policy/logins/token_request.hpp"
#include "tests/fuzz/targets.hpp"

namespace sbx::fuzz {

bool agents(std::string_view input) {
  const std::string text(input);
  const std::string quoted = ctl::confining_line({}, text).substr(std::string_view(" -c ").size());
  const auto command = ctl::command_in_script("true && eval " + quoted + " && pwd -P >| /tmp/claude-1-cwd");
  expect(command && command->text == text, "a command comes out of its script as it went in");
  for (const std::string& path : ctl::paths_in_patch(input)) ctl::spellings_of_path(path);
  const TokenEndpoint endpoint{"a.test/token", "/login", {{"refresh_token", "r"}, {"access_token", "a"}}};
  const auto request = refresh_with(input, "placeholder", "real");
  expect(!request || request->find("real") != std::string::npos, "a refresh has the real token");
  const auto stored = with_new_tokens(input, endpoint, {{"access_token", "a"}, {"refresh_token", "new"}}, 0);
  expect(!stored || stored_refresh_token(*stored, endpoint) == "new", "the new token is stored");
  return request || stored || ctl::command_in_script(input) || !ctl::paths_in_patch(input).empty();
}

}  // namespace sbx::fuzz
