// Who has actions, what their channel takes, and which programs they may run.

#include "tests/support/commands.hpp"

namespace sbx::test {
namespace {

constexpr const char* greeting = R"("actions": {"greet": {"run": ["echo", "hello"]}})";

Words with_greeting(Sandbox& box, const std::string& keys = "") {
  return box.policy(std::string("{") + greeting + "," + keys + "}");
}

/// Sends the Python list's lines on one connection, and returns the name of the first error, or "finished".
std::string converse(Sandbox& box, const Words& options, const std::string& lines) {
  const Finished ran = box.run(act(R"(
import json
def request(method, **params):
    return json.dumps(dict(jsonrpc='2.0', id=1, method=method, params=params))
channel = socket.create_connection(('127.0.0.1', 1017))
channel.sendall(''.join(line + '\n' for line in )" +
                                   lines +
                                   R"().encode())
for message in map(json.loads, channel.makefile()):
    if 'error' in message: sys.exit(message['error']['data']['name'])
    if message.get('method') == 'action.finished': sys.exit('finished')
)"),
                               options);
  return ran.err.substr(0, ran.err.find('\n'));
}

TEST_CASE("the channel of actions does nothing else", "[promise-2][promise-5]") {
  Sandbox box;
  const Words session = open_session(box, "app", with_greeting(box));
  for (const std::string method : {"hello", "run.start", "grant.add", "daemon.shutdown", "action.input"})
    CHECK(converse(box, session, "[request('" + method + "')]") == "forbidden");
  const std::string call = "request('action.call', name='greet')";
  CHECK(converse(box, session, "['junk']") == "parse-error");
  CHECK(converse(box, session, "['x' * (512 * 1024 + 1)]") == "limit-exceeded");
  CHECK(converse(box, session, "[request('action.call', name='greet', session='other')]") ==
        "invalid-params");
  CHECK(converse(box, session, "[request('action.list'), " + call + "]") == "invalid-request");
  CHECK(converse(box, session, "[request('action.list'), request('action.input', data='x')]") ==
        "invalid-request");
  CHECK(converse(box, session, "[" + call + "]") == "finished");
  CHECK(box.connect("admin").fault_of("action.call", R"({"name":"greet"})") == "unknown-method");
}

TEST_CASE("actions are reached under every profile and network mode") {
  const std::string keys = GENERATE(R"("network": {"mode": "off"})", R"("network": {"mode": "open"})",
                                    R"("extends": "strict")", R"("extends": "read-only")");
  CAPTURE(keys);
  Sandbox box;
  const Finished ran = box.run("sbxctl action greet", with_greeting(box, keys));
  CHECK(ran.out == "hello\n");
  CHECK(ran.verdict() == "clean");
}

TEST_CASE("a session with actions has sbxctl on its PATH") {
  Sandbox box;
  const std::string run = "PATH=/usr/bin:/bin " + stage().programs + "/sbxctl run --policy ";
  CHECK(box.bare(run + with_greeting(box).back() + " -c 'sbxctl action greet'").out == "hello\n");
}

TEST_CASE("a child session has its parent's actions, and can declare none", "[promise-5]") {
  Sandbox box;
  open_session(box, "app", with_greeting(box));
  CHECK(box.run("sbxctl action greet", {"--session", "child", "--parent", "app"}).out == "hello\n");
  const Finished ran = box.run("true", Words{"--session", "other", "--parent", "app"} + with_greeting(box));
  CHECK(ran.status == 125);
  CHECK_THAT(ran.err, mentions("actions"));
}

TEST_CASE("a project's actions wait for the user's trust", "[promise-5]") {
  Sandbox box;
  write_file(box.workspace + "/.sbx/policy.json", std::string("{") + greeting + "}");
  const Finished ran = box.run("sbxctl action greet");
  CHECK(ran.status == 125);
  CHECK_THAT(ran.err, mentions("no action \"greet\""));
  CHECK_THAT(box.ctl({"trust", "--yes"}).out, mentions("OUTSIDE THE SANDBOX"));
  CHECK(box.run("sbxctl action greet").out == "hello\n");
}

TEST_CASE("an action runs nothing that commands could rewrite", "[promise-1][promise-5]") {
  const std::string run =
      GENERATE(R"("~/own/script")", R"("sh", "~/own/script")", R"("~/interpreted")", R"("~/link")");
  CAPTURE(run);
  Sandbox box;
  write_file(box.home + "/own/script", "#!/bin/sh\necho hello\n");
  write_file(box.home + "/interpreted", "#!" + box.home + "/own/shell\necho hello\n");
  box.prepare("cd; cp /bin/sh own/shell; chmod +x own/script interpreted; ln -s own/script link");
  const std::string actions = R"({"actions": {"do": {"run": [)" + run + "]}}, ";
  const Finished ran = box.run("true", box.policy(actions + R"("filesystem": {"allowWrite": ["~/own"]}})"));
  CHECK(ran.status == 125);
  CHECK_THAT(ran.err, mentions("actions.do: commands could rewrite"));

  const Words session = open_session(box, "app", box.policy(actions + "}"));
  administer(box, Words{"allow", "write", box.home} + session);
  const std::string file = run == R"("~/interpreted")" ? "~/own/shell" : "~/own/script";
  CHECK(box.run("touch ~/beside", session).status == 0);
  for (const std::string& change :
       {"echo echo planted > " + file, "rm " + file, std::string("mv ~/own ~/old")})
    CHECK(approvals(box.run(change, session)) == Words{"never"});
  CHECK(box.run("sbxctl action do", session).out == "hello\n");
}

}  // namespace
}  // namespace sbx::test
