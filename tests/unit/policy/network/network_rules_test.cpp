#include "policy/network/network_rules.hpp"

#include "tests/catch.hpp"
#include "tests/unit/support/failure.hpp"
#include "tests/unit/support/network_account.hpp"

namespace sbx {
namespace {

NetworkDecision behind(const NetworkRules& rules, std::string_view name, std::string_view address) {
  return rules.decide_address(Destination::parse(name).value(), IpAddress::parse(address).value());
}

}  // namespace

TEST_CASE_METHOD(NetworkAccount, "by default no host is allowed and each can be asked for", "[network]") {
  const NetworkRules rules = network("");
  CHECK(rules.mode == NetworkMode::allowlist);
  for (const char* host : {"example.com:443", "203.0.113.7:80", "localhost:5432"})
    CHECK(ruling(rules, host) == "ask");
}

TEST_CASE_METHOD(NetworkAccount, "a denied host wins in any layer and however exact the allow", "[network]") {
  const std::string allow = R"("allowedDomains": ["a.example.com:443", "example.com"])";
  const std::string deny = R"("deniedDomains": ["*.example.com"])";
  const NetworkRules rules = GENERATE(false, true) ? network(allow, deny) : network(deny, allow);
  CHECK(ruling(rules, "A.example.com.:443") == "never");
  CHECK(ruling(rules, "example.com:443") == "allowed");
}

TEST_CASE_METHOD(NetworkAccount, "a decision on a host names its rule and line", "[network]") {
  const NetworkRules rules =
      network("\"allowedDomains\": [\"a.test\"],\n\"deniedDomains\": [\"*.B.test:25\"]");
  CHECK(rules.decide(*Destination::parse("a.test:1")).reason == "allowedDomains a.test (user.json:1)");
  CHECK(rules.decide(*Destination::parse("x.b.test:25")).reason == "deniedDomains *.b.test:25 (user.json:2)");
}

TEST_CASE_METHOD(NetworkAccount, "the mode off beats every allowed host and port", "[network]") {
  const NetworkRules rules =
      network(R"("mode": "open", "allowedDomains": ["a.test"], "allowLocalPorts": [80])", R"("mode": "off")");
  for (const char* host : {"a.test:80", "127.0.0.1:80", "b.test:80"}) CHECK(ruling(rules, host) == "never");
}

TEST_CASE_METHOD(NetworkAccount, "the mode open keeps denials and guards sockets", "[network]") {
  const NetworkRules rules = network(R"("mode": "open", "deniedDomains": ["a.test", "10.0.0.0/8"])");
  CHECK(ruling(rules, "b.test:80") == "allowed");
  CHECK(ruling(rules, "localhost:80") == "allowed");
  CHECK(ruling(rules, "a.test:80") == "never");
  CHECK(ruling(behind(rules, "b.test:80", "192.168.0.1")) == "allowed");
  CHECK(ruling(behind(rules, "b.test:80", "10.0.0.1")) == "never");
  CHECK(ruling(rules.decide_socket("/run/db.sock")) == "ask");
}

TEST_CASE_METHOD(NetworkAccount, "only an open network without denials or pins is unfiltered", "[network]") {
  CHECK(network(R"("mode": "open", "allowedDomains": ["a.test"])").is_unfiltered());
  CHECK_FALSE(network(R"("mode": "open", "deniedDomains": ["a.test"])").is_unfiltered());
  CHECK_FALSE(network(R"("mode": "open", "hosts": {"a.test": "10.0.0.1"})").is_unfiltered());
  CHECK_FALSE(network("").is_unfiltered());
}

TEST_CASE_METHOD(NetworkAccount, "an allowed name leads only to public addresses", "[network]") {
  const NetworkRules rules = network(R"("allowedDomains": ["example.com"])");
  CHECK(ruling(behind(rules, "example.com:443", "203.0.113.7")) == "allowed");
  CHECK(ruling(rules, "203.0.113.7:443") == "ask");
  for (const char* address : {"127.0.0.1", "0.0.0.0", "::", "10.0.0.1", "169.254.169.254", "fd00::1",
                              "::ffff:192.168.0.1", "64:ff9b::10.0.0.1"}) {
    CAPTURE(address);
    const NetworkDecision decision = behind(rules, "example.com:443", address);
    CHECK(ruling(decision) == "never");
    CHECK(decision.reason == Holding{"which is not public"});
  }
}

TEST_CASE_METHOD(NetworkAccount, "an address rule decides behind a name", "[network]") {
  const NetworkRules rules =
      network(R"("allowedDomains": ["example.com", "10.1.0.0/16:443"], "deniedDomains": ["203.0.113.0/24"])");
  CHECK(ruling(behind(rules, "example.com:443", "10.1.2.3")) == "allowed");
  CHECK(ruling(behind(rules, "example.com:80", "10.1.2.3")) == "never");
  CHECK(ruling(behind(rules, "example.com:443", "10.2.0.1")) == "never");
  CHECK(behind(rules, "example.com:443", "203.0.113.7").reason ==
        Holding{"it leads to 203.0.113.7, and deniedDomains 203.0.113.0/24"});
}

TEST_CASE_METHOD(NetworkAccount, "a pin opens its address for its name alone", "[network]") {
  const NetworkRules rules = network(R"("allowedDomains": ["*.a.test"], "hosts": {"db.a.test": "10.0.0.9"})",
                                     R"("hosts": {"DB.a.test.": "10.0.0.1", "b.test": "10.0.0.2"})");
  CHECK(ruling(behind(rules, "db.a.test:80", "10.0.0.1")) == "allowed");
  CHECK(ruling(behind(rules, "db.a.test:80", "10.0.0.9")) == "never");
  CHECK(ruling(behind(rules, "web.a.test:80", "10.0.0.1")) == "never");
  CHECK(ruling(rules, "10.0.0.1:80") == "ask");
  CHECK(ruling(rules, "b.test:80") == "ask");
}

TEST_CASE_METHOD(NetworkAccount, "a denied address beats a pin", "[network]") {
  const NetworkRules rules = network(
      R"("allowedDomains": ["a.test"], "hosts": {"a.test": "10.0.0.1"}, "deniedDomains": ["10.0.0.0/8"])");
  CHECK(ruling(behind(rules, "a.test:80", "10.0.0.1")) == "never");
}

TEST_CASE_METHOD(NetworkAccount, "a local port is opened on loopback alone", "[network]") {
  const NetworkRules rules = network(R"("allowLocalPorts": [5432], "allowedDomains": ["*.localhost:80"])");
  for (const char* host : {"localhost:5432", "127.0.0.2:5432", "[::1]:5432"})
    CHECK(ruling(rules, host) == "allowed");
  for (const char* host : {"localhost:5433", "10.0.0.1:5432"}) CHECK(ruling(rules, host) == "ask");
  CHECK(ruling(behind(rules, "app.localhost:80", "::1")) == "allowed");
  CHECK(ruling(behind(rules, "app.localhost:80", "10.0.0.1")) == "never");
}

TEST_CASE_METHOD(NetworkAccount, "a socket is allowed by path or folder or pattern or variable",
                 "[network]") {
  setting.environment = {{"SSH_AUTH_SOCK", "/run/agent/s"}};
  disk.add_link("/var/run", "/run");
  const NetworkRules rules =
      network(R"("allowUnixSockets": ["$SSH_AUTH_SOCK", "/var/run/db", "/srv/*.sock"], "mode": "off")");
  for (const char* socket : {"/run/agent/s", "/run/db/5432", "/srv/a.sock"})
    CHECK(ruling(rules.decide_socket(socket)) == "allowed");
  for (const char* socket : {"/run/agent/t", "/run/db2", "/srv/a", "@/run/agent/s"})
    CHECK(ruling(rules.decide_socket(socket)) == "ask");
}

TEST_CASE_METHOD(NetworkAccount, "an abstract name covers no longer one", "[network]") {
  const NetworkRules rules = network(R"("allowUnixSockets": ["@bus", "@/tmp/x"])");
  for (const char* socket : {"@bus", "@/tmp/x"}) CHECK(ruling(rules.decide_socket(socket)) == "allowed");
  for (const std::string& socket :
       std::vector<std::string>{"@bus/a", "@bus2", std::string("@bus\0", 5), "@%2ftmp%2fx", "/tmp/x"})
    CHECK(ruling(rules.decide_socket(socket)) == "ask");
}

TEST_CASE_METHOD(NetworkAccount, "an abstract name is shown as it was written", "[network]") {
  CHECK(network(R"("allowUnixSockets": ["@/tmp/x"])").decide_socket("@/tmp/x").reason ==
        "allowUnixSockets @/tmp/x (user.json:1)");
}

TEST_CASE_METHOD(NetworkAccount, "no rule opens the sockets of sbx", "[network]") {
  const NetworkRules rules =
      network(R"("mode": "open", "allowUnixSockets": ["/run", "/run/user/1/sbx/admin.sock", "/**/*.sock"])");
  const NetworkDecision decision = rules.decide_socket("/run/user/1/sbx/admin.sock");
  CHECK(ruling(decision) == "never");
  CHECK(decision.reason == Holding{"locked: sbx's own sockets"});
  CHECK(ruling(rules.decide_socket("/run/user/1/bus")) == "allowed");
}

TEST_CASE_METHOD(NetworkAccount, "a socket rule that cannot be followed safely is left out", "[network]") {
  disk.add_link("/home/u/app/db", "/run/engine.sock");
  const Policy policy = resolve(network_policy(R"("allowUnixSockets": ["$NONE/run", "db"])"));
  CHECK(ruling(policy.network.decide_socket("/run/engine.sock")) == "ask");
  REQUIRE(policy.warnings.size() == 2);
  CHECK(policy.warnings[0] == Holding{"$NONE is not set"});
  CHECK(policy.warnings[1] == Holding{"commands can change the link /home/u/app/db"});
}

}  // namespace sbx
