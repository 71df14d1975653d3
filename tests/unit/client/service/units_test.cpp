#include "client/service/units.hpp"

#include "platform/posix/process.hpp"
#include "protocol/rpc/fields.hpp"
#include "protocol/rpc/message.hpp"
#include "tests/catch.hpp"

namespace sbx {
namespace {

/// As Python's plistlib reads it.
json::object parsed(const std::string& property_list) {
  const Printed printed = run_to_end(
      {"/usr/bin/python3", "-c",
       "import json, os, plistlib, sys; print(json.dumps(plistlib.loads(os.fsencode(sys.argv[1]))))",
       property_list},
      {});
  INFO(printed.text);
  REQUIRE(printed.succeeded);
  return parse_object(printed.text);
}

}  // namespace

TEST_CASE("the property lists parse, and their paths stay data", "[service]") {
  constexpr ServiceManager launchd = ServiceManager::launchd;
  const std::string odd = "/Users/a&b/<c> \"d\" @sockets@";
  const Environment environment{{"HOME", odd}, {"SBX_RUNTIME_DIR", odd + "/run"}, {"TOKEN", "secret"}};
  const std::vector<Unit> units = units_of(launchd, environment);
  const UnitValues values = unit_values(launchd, environment, odd + "/bin");
  const std::string text = unit_text(launchd, units.front(), values);
  CHECK(is_our_unit(text));
  CHECK(units.front().path == odd + "/Library/LaunchAgents/sbx.broker.plist");

  const json::object list = parsed(text);
  const Fields agent(list);
  CHECK(agent.text("Label") == units.front().name);
  CHECK(agent.texts("ProgramArguments") == std::vector{odd + "/bin/sbxd"});
  CHECK(agent.object("EnvironmentVariables").text("HOME") == odd);
  CHECK_FALSE(agent.object("EnvironmentVariables").has("TOKEN"));
  for (const std::string name : {"broker", "admin"}) {
    const Fields socket = agent.object("Sockets").object(name);
    CHECK(socket.text("SockPathName") ==
          std::string(values.sockets).append("/").append(name).append(".sock"));
    CHECK(socket.integer("SockPathMode") == 0600);
  }
  const json::object approver = parsed(unit_text(launchd, units.back(), values));
  CHECK(Fields(approver).text("Label") == units.back().name);
  CHECK(Fields(approver).texts("ProgramArguments").back() == "--desktop");
}

TEST_CASE("a path that a unit could not hold is refused", "[service]") {
  const Unit service = units_of(ServiceManager::systemd, {{"HOME", "/home/u"}}).at(1);
  const auto text_for = [&](const char* programs) {
    return unit_text(ServiceManager::systemd, service, {programs, "", {}});
  };
  for (const char* programs : {"/a\nExecStartPre=/bin/b", "/a\" b", "/a\\", "/$A", "/\xff"})
    CHECK_THROWS(text_for(programs));
  CHECK(text_for("/a %h").find("ExecStart=\"/a %%h/sbxd\" ") != std::string::npos);
}

TEST_CASE("a service names Homebrew's lasting link and not one release", "[service]") {
  CHECK(unit_values(ServiceManager::systemd, {}, "/opt/homebrew/Cellar/sbx/0.1.0/bin").programs ==
        "/opt/homebrew/opt/sbx/bin");
}

}  // namespace sbx
