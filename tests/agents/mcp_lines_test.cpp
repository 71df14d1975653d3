// `sbxctl mcp` on raw lines: what no SDK would send, and how the server ends.

#include <csignal>

#include "tests/support/approver.hpp"
#include "tests/support/jobs.hpp"

namespace sbx::test {
namespace {

std::string meta(const std::string& revision = "2026-07-28") {
  return R"("_meta":{"io.modelcontextprotocol/clientCapabilities":{},)"
         R"("io.modelcontextprotocol/protocolVersion":")" +
         revision + R"("})";
}

std::string request(const std::string& method, const std::string& params, int id = 1) {
  return R"({"jsonrpc":"2.0","id":)" + std::to_string(id) + R"(,"method":")" + method + R"(","params":{)" +
         params + "}}";
}

std::string tool_call(const std::string& tool, const std::string& arguments, int id = 1) {
  return request("tools/call", meta() + R"(,"name":")" + tool + R"(","arguments":)" + arguments, id);
}

std::string cancellation(int id) {
  return R"({"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":)" +
         std::to_string(id) + "}}";
}

struct Host {
  explicit Host(Sandbox& box, const Words& options = {}) : server(box.start_ctl(Words{"mcp"} + options)) {}

  Json ask(const std::string& line) {
    server.write_line(line);
    return Json(server.read_line());
  }
  std::int64_t code_of(const std::string& line) { return ask(line)["error"]["code"].integer(); }
  Json call(const std::string& tool, const std::string& arguments) {
    return ask(tool_call(tool, arguments))["result"]["structuredContent"];
  }
  /// What the model is told of a call that must fail.
  std::string complaint(const std::string& tool, const std::string& arguments) {
    const Json result = ask(tool_call(tool, arguments))["result"];
    CHECK(result["isError"].flag());
    return result["content"][0]["text"].text();
  }

  Child server;
};

}  // namespace

TEST_CASE("MCP: run takes an argument vector, and a script that is too long for one argument") {
  Sandbox box;
  Host host(box);
  CHECK(host.call("run", R"x({"argv":["echo","$(id); a"]})x")["text"].text() == "$(id); a\n");
  const std::string script =
      "wc -c <<'END'\n" + std::string(400'000, '$') + "\nEND\nw='a b'; printf %s. $# $w; exit 7";
  const Json ran = host.call("run", R"({"command":)" + to_wire(script) + "}");
  CHECK(ran["text"].text() == "400001\n0.a.b.");
  CHECK(ran["exitCode"].integer() == 7);
}

TEST_CASE("MCP: the handshake agrees on a revision, and comes first") {
  Sandbox box;
  Host host(box);
  CHECK(host.ask(request("ping", ""))["result"].dump() == "{}");
  CHECK(host.code_of(request("tools/list", "")) == -32602);
  CHECK(host.code_of(request("initialize", "")) == -32602);
  const auto agreed = [&](const std::string& revision) {
    return host
        .ask(request("initialize", R"("protocolVersion":")" + revision + '"'))["result"]["protocolVersion"]
        .text();
  };
  CHECK(agreed("2025-06-18") == "2025-06-18");
  CHECK(agreed("2025-03-26") == "2024-11-05");
  CHECK(agreed("2099-01-01") == "2025-11-25");
  CHECK_FALSE(exists(box.socket_path("broker")));
  const Json listed = host.ask(request("tools/list", ""))["result"];
  CHECK(listed["tools"][0]["name"].text() == "run");
  CHECK_FALSE(listed.has("resultType"));
}

TEST_CASE("MCP: a stateless request names its revision and capabilities") {
  Sandbox box;
  Host host(box);
  const Json found = host.ask(request("server/discover", meta()))["result"];
  CHECK(found["supportedVersions"].dump() == R"(["2026-07-28","2025-11-25"])");
  CHECK(found["resultType"].text() == "complete");
  CHECK(found["_meta"]["io.modelcontextprotocol/serverInfo"]["name"].text() == "sbx");
  CHECK(host.ask(request("tools/list", meta()))["result"]["cacheScope"].text() == "private");
  const Json error = host.ask(request("tools/list", meta("2099-01-01")))["error"];
  CHECK(error["code"].integer() == -32022);
  CHECK(error["data"]["requested"].text() == "2099-01-01");
  CHECK(error["data"]["supported"].dump() == found["supportedVersions"].dump());
  CHECK(host.code_of(request(
            "tools/list", R"("_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"})")) == -32602);
  CHECK(host.code_of(request("ping", meta())) == -32601);
}

TEST_CASE("MCP: a subscription gets only what it asked for, until it is cancelled") {
  Sandbox box;
  Host host(box);
  const auto listen = [&](const std::string& wanted, int id) {
    return host
        .ask(request("subscriptions/listen", meta() + R"(,"notifications":{")" + wanted + R"(":true})",
                     id))["params"]["notifications"]
        .dump();
  };
  CHECK(listen("promptsListChanged", 7) == "{}");
  CHECK(listen("toolsListChanged", 8) == R"({"toolsListChanged":true})");
  listen("toolsListChanged", 9);
  host.server.write_line(cancellation(8));
  host.ask(request("tools/list", meta()));
  administer(box, {"allow", "write", box.outside});
  const Json told(host.server.read_line());
  CHECK(told["method"].text() == "notifications/tools/list_changed");
  CHECK(told["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"].integer() == 9);
  CHECK(host.server.finish().out.empty());
}

TEST_CASE("MCP: the server follows a new daemon in place of a displaced one") {
  Sandbox box;
  Host host(box);
  start_job(box, "sleep 600");
  host.ask(request("tools/list", meta()));
  const pid_t first = box.daemon();
  remove_tree(box.runtime);
  const std::string run = host.call("start_job", R"({"command":"touch ~/a; sleep 600"})")["run"].text();
  const std::string reading = R"({"run":")" + run + R"("})";
  CHECK(eventually([&] { return host.call("read_job", reading)["violations"].size() == 1; }));
  CHECK(eventually([&] { return !is_alive(first); }));
}

TEST_CASE("MCP: a bad line gets an error, and the server goes on") {
  Sandbox box;
  Host host(box);
  const std::vector<std::pair<std::string, int>> lines{
      {"{", -32700},
      {"\xff\xfe", -32700},
      {"[" + request("ping", "") + "]", -32600},
      {R"({"jsonrpc":"2.0","id":null,"method":"ping"})", -32600},
      {R"({"jsonrpc":"1.0","id":1,"method":"ping"})", -32600},
      {R"({"jsonrpc":"2.0","id":1,"method":7})", -32600},
      {R"({"jsonrpc":"2.0","id":1,"method":"ping","params":[]})", -32602},
      {request("resources/list", meta()), -32601},
      {request("tools/list", meta() + R"(,"cursor":"2")"), -32602},
      {request("tools/call", meta()), -32602},
      {tool_call("rum", "{}"), -32602},
      {tool_call("run", R"("true")"), -32602},
      {request("ping", R"("pad":")" + std::string(std::size_t{5} << 20U, 'x') + '"'), -32600}};
  for (const auto& [line, code] : lines) {
    INFO(line.substr(0, 200));
    CHECK(host.code_of(line) == code);
  }
  CHECK_FALSE(host.ask("{").has("id"));
  for (const char* unanswered :
       {"", R"({"jsonrpc":"2.0","method":"notifications/cancelled","params":7})",
        R"({"jsonrpc":"2.0","method":"x"})", R"({"jsonrpc":"2.0","id":1,"result":{}})"})
    host.server.write_line(unanswered);
  CHECK(host.call("run", R"({"command":"echo hi","timeout":null})")["text"].text() == "hi\n");
  const Finished ended = host.server.finish();
  CHECK(ended.status == 0);
  CHECK(ended.out.empty());
  CHECK(ended.err.empty());
}

TEST_CASE(
    "MCP: a field that is mistyped or does not apply runs nothing, and the model is told what to send") {
  Sandbox box;
  Host host(box,
            box.policy(R"({"commands": {"unsandboxed": "allow", "declared": {"t": "touch {{files}}"}}})"));
  const std::vector<Words> calls{
      {"run", "{}", "command"},
      {"run", R"({"argv":[]})", "argv"},
      {"run", R"({"command":"touch a","argv":["touch","a"]})", "command"},
      {"run", R"({"command":["touch","a"]})", "command"},
      {"run", R"({"command":"touch a\u0000b"})", "command"},
      {"run", R"({"command":"touch a","timeout":"5"})", "timeout"},
      {"run", R"({"command":"touch a","timeout":0})", "timeout"},
      {"run", R"({"command":"touch a","unsandboxed":"false"})", "unsandboxed"},
      {"run", R"({"command":"touch a","unsandboxed":true})", "reason"},
      {"run", R"({"command":"touch a","reason":"why not"})", "reason"},
      {"run", R"({"command":"touch a","workspace":"."})", "workspace"},
      {"run", R"({"command":"touch a","session":"other"})", "session"},
      {"run", R"({"command":"touch a","policy":"{}"})", "policy"},
      {"run_declared", R"({"declared":"u"})", "declared"},
      {"run_declared", R"({"declared":"t","values":{"files":"a"}})", "values"},
      {"run_declared", R"({"declared":"t","values":{"files":["a"],"more":"b"}})", "values"},
      {"start_job", R"({"command":"touch a","declared":"t"})", "command"},
      {"start_job", R"({"command":"touch a","values":{}})", "values"},
      {"read_job", R"({"run":1})", "run"},
      {"wait_job", R"({"run":"r1","offset":-1})", "offset"},
      {"request_access", R"({"operation":"profile","target":"workspace","reason":"x"})", "operation"}};
  for (const Words& call : calls) {
    const std::string told = host.complaint(call[0], call[1]);
    CHECK_THAT(told, mentions("[sbx] \"" + call[2] + "\" "));
    CHECK_THAT(told, mentions(call[0] + " takes {\""));
  }
  CHECK(listed_runs(box, {"--all"}).empty());
  CHECK(host.call("run_declared", R"({"declared":"t","values":{"files":["a"]}})")["exitCode"].integer() == 0);
  CHECK(exists(box.workspace + "/a"));
}

TEST_CASE("MCP: calls in flight are limited, and a cancelled one is not answered") {
  Sandbox box;
  Host host(box);
  const std::string job = host.call("start_job", R"({"command":"sleep 600"})")["run"].text();
  for (int id = 100; id < 164; ++id)
    host.server.write_line(tool_call("wait_job", R"({"timeout":600,"run":")" + job + R"("})", id));
  CHECK(host.code_of(request("tools/list", meta(), 100)) == -32600);
  CHECK_THAT(host.complaint("run", R"({"command":"true"})"), mentions("64 calls"));
  for (int id = 100; id < 164; ++id) host.server.write_line(cancellation(id));
  CHECK(host.call("stop_job", R"({"run":")" + job + R"("})")["wasRunning"].flag());
  CHECK(host.server.finish().out.empty());
}

TEST_CASE("MCP: the server's end ends its own runs and jobs, and no others") {
  const bool by_signal = GENERATE(false, true);
  Sandbox box;
  const std::string other = start_job(box, "sleep 600");
  Host host(box);
  host.call("start_job", R"({"command":"sleep 600"})");
  host.call("run", R"({"command":"sleep 600 &"})");
  host.server.write_line(tool_call("run", R"({"command":"touch started; sleep 600"})"));
  REQUIRE(eventually([&] { return exists(box.workspace + "/started"); }));
  CHECK(listed_runs(box).size() == 4);
  if (by_signal) {
    host.server.signal(SIGTERM);
    REQUIRE(eventually([&] { return !is_alive(host.server.pid()); }));
  }
  CHECK(host.server.finish().status == 0);
  CHECK(column(listed_runs(box), "run") == Words{other});
}

TEST_CASE("MCP: the session's options come from the command line, and it needs no admin.sock") {
  Sandbox box;
  box.daemon();
  box.directory = box.outside;
  Host host(box, {"--session", "app", "--workspace", box.workspace});
  box.prepare("mv " + box.socket_path("admin") + " " + box.socket_path("aside"));
  const Json ran = host.call("run", R"({"command":"touch a"})");
  CHECK(ran["session"].text() == "app");
  const Json listed = host.call("list_changes", R"({"run":")" + ran["run"].text() + R"("})");
  box.prepare("mv " + box.socket_path("aside") + " " + box.socket_path("admin"));
  CHECK(listed["changes"][0]["path"].text() == box.workspace + "/a");
  CHECK(box.ctl({"mcp", "--policy", "/dev/stdin"}).status == 2);
}

TEST_CASE("MCP: a named session comes back as confined as it was") {
  Sandbox box;
  box.environment["POLICY"] = box.policy(R"({"filesystem": {"denyWrite": ["a"]}})").back();
  box.prepare(GENERATE("sbxctl session open app --profile read-only",
                       "sbxctl session open top; sbxctl session open app --parent top --policy $POLICY",
                       "cat $POLICY | sbxctl session open app --policy /dev/stdin"));
  Host host(box, {"--session", "app"});
  const std::string touch = R"({"command":"touch a"})";
  for (int life = 0; life < 2; ++life) {
    CHECK(host.call("run", touch)["verdict"].text() == "denied");
    kill_daemon(box);
  }
  box.prepare("sbxctl session close app");
  CHECK_THAT(host.complaint("run", touch), mentions("no session app"));
  CHECK_FALSE(exists(box.workspace + "/a"));
  CHECK(Host(box, {"--session", "app"}).call("run", touch)["verdict"].text() == "clean");
}

TEST_CASE("MCP: a named session comes back with the profile that the user switched to") {
  Sandbox box;
  Host host(box, Words{"--session", "app"} + GENERATE(Words{}, Words{"--profile", "workspace"}));
  const std::string touch = R"({"command":"touch a"})";
  host.ask(request("subscriptions/listen", meta() + R"(,"notifications":{"toolsListChanged":true})", 7));
  CHECK(host.call("run", touch)["verdict"].text() == "clean");
  box.prepare("sbxctl session profile read-only --session app");
  CHECK_THAT(host.server.read_line(), mentions("list_changed"));
  host.server.write_line(cancellation(7));
  kill_daemon(box);
  CHECK(host.call("run", touch)["verdict"].text() == "denied");
}

TEST_CASE("MCP: the server's own child session comes back with its parent") {
  Sandbox box;
  open_session(box, "top", {"--profile", "read-only"});
  Host host(box, {"--session", "app", "--parent", "top"});
  const std::string touch = R"({"command":"touch a"})";
  CHECK(host.call("run", touch)["verdict"].text() == "denied");
  kill_daemon(box);
  CHECK(host.call("run", touch)["verdict"].text() == "denied");
}

TEST_CASE("MCP: a broken policy fails each call until it is mended") {
  Sandbox box;
  const Words options = box.policy("{");
  Host host(box, options);
  CHECK(host.code_of(request("tools/list", meta())) == -32603);
  CHECK_THAT(host.complaint("run", R"({"command":"touch a"})"), mentions(options.back()));
  CHECK_FALSE(exists(box.workspace + "/a"));
  write_file(options.back(), "{}");
  CHECK(host.call("run", R"({"command":"touch a"})")["verdict"].text() == "clean");
}

}  // namespace sbx::test
