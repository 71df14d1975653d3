// The keys under `network`, what is laid over them, and their way to the warden.

#include <boost/json/value.hpp>

#include "policy/load/amendment.hpp"
#include "protocol/messages/network_json.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/failure.hpp"
#include "tests/unit/support/network_account.hpp"

namespace sbx {
namespace {

Document document_of(const std::string& members, Layer layer = Layer::user) {
  return parse_document(network_policy(members), "p.json", layer);
}

std::string error_in(const std::string& members) {
  return policy_error_of([&] { document_of(members); });
}

Grant grant(Effect effect, Right right, const std::string& target, Span span = Span::session) {
  return {"g1", effect, {right, target}, span, "app", 0, std::nullopt};
}

struct LayeredNetwork : NetworkAccount {
  NetworkRules granted(const std::string& members, const std::vector<Grant>& grants) {
    return with_grants(resolve(network_policy(members)), grants, disk).network;
  }

  Policy child(const std::string& parent, const std::string& own) {
    const Document document = document_of(own, Layer::child);
    require_narrowing(document);
    return narrowed(resolve(network_policy(parent)), resolve_narrowing(document, setting, disk));
  }
};

NetworkRules sent(const NetworkRules& rules) {
  const json::object written = to_json(rules);
  return read_network_rules(Fields(written));
}

}  // namespace

TEST_CASE("a faulty host rule is named with its file and line and place", "[network]") {
  CHECK(error_in("\"allowedDomains\": [\"a.test\",\n\"*\"]") ==
        Holding{R"(p.json:2: network.allowedDomains[1]: "*" would allow nearly everything)"});
  CHECK(error_in(R"("deniedDomains": ["http://a.test"])") == Holding{"network.deniedDomains[0]"});
  CHECK(error_in(R"("deniedDomains": ["*"])") == "no error");
  CHECK(error_in(R"("allowedDomains": ["a\u0000.test"])") == Holding{"network.allowedDomains[0]"});
  CHECK(error_in(R"("allowedDomains": "a.test")") == Holding{"must be a list"});
  CHECK(error_in(R"("allowDomains": [])") == Holding{"nearest valid one is network.allowedDomains"});
}

TEST_CASE("an unknown mode of the network is told the known ones", "[network]") {
  CHECK(error_in(R"("mode": "on")") == Holding{"network.mode"});
  CHECK(error_in(R"("mode": "on")") == Holding{"allowlist"});
}

TEST_CASE("a local port is a whole number from 1 to 65535", "[network]") {
  CHECK(error_in(R"("allowLocalPorts": [1, 65535])") == "no error");
  for (const std::string port : {"0", "65536", "-1", "80.5", "\"80\""})
    CHECK(error_in(R"("allowLocalPorts": [)" + port + "]") == Holding{"network.allowLocalPorts[0]"});
}

TEST_CASE("a pin leads from a name to an address", "[network]") {
  CHECK(error_in(R"("hosts": {"a.test": "[::1]", "b.test": "::1"})") == "no error");
  for (const std::string name : {"10.0.0.1", "*.a.test", "a.test:80", ""})
    CHECK(error_in(R"("hosts": {")" + name + R"(": "10.0.0.1"})") ==
          Holding{"the key must be a host's name"});
  for (const std::string address : {"b.test", "10.0.0.1:80", "10.0.0.0/8", ""})
    CHECK(error_in(R"("hosts": {"a.test": ")" + address + "\"}") == Holding{"must be an address"});
}

TEST_CASE("an empty socket path and a misspelt Mach service are refused", "[network]") {
  CHECK(error_in(R"("allowUnixSockets": [""])") == Holding{"an empty path"});
  CHECK(error_in(R"("allowMachLookup": ["a/b"])") == Holding{"is no service's name"});
}

TEST_CASE_METHOD(LayeredNetwork, "a granted host is allowed unless it is denied", "[network]") {
  const NetworkRules rules = granted(
      R"("allowedDomains": ["c.test"], "deniedDomains": ["b.test"])",
      {grant(Effect::allow, Right::host, "a.test:443"),
       grant(Effect::allow, Right::host, "b.test", Span::once), grant(Effect::deny, Right::host, "c.test")});
  CHECK(rules.decide(*Destination::parse("a.test:443")).reason == "allowedDomains a.test:443 (grant g1)");
  CHECK(ruling(rules, "a.test:80") == "ask");
  CHECK(ruling(rules, "b.test:443") == "never");
  CHECK(ruling(rules, "c.test:443") == "never");
}

TEST_CASE_METHOD(LayeredNetwork, "no granted host turns the network on", "[network]") {
  CHECK(ruling(granted(R"("mode": "off")", {grant(Effect::allow, Right::host, "a.test")}), "a.test:1") ==
        "never");
}

TEST_CASE_METHOD(LayeredNetwork, "a granted socket is that socket and no file", "[network]") {
  const Policy policy = with_grants(
      resolve(network_policy(R"("allowUnixSockets": ["/run/db"])")),
      {grant(Effect::allow, Right::socket, "/home/u/.ssh/*"), grant(Effect::allow, Right::socket, "@a/b"),
       grant(Effect::allow, Right::socket, "/run/user/1/sbx/admin.sock"),
       grant(Effect::deny, Right::socket, "/run/db/admin"), grant(Effect::allow, Right::write, "/srv")},
      disk);
  for (const char* socket : {"/home/u/.ssh/*", "@a/b", "/run/db/user"})
    CHECK(policy.network.decide_socket(socket).allowed);
  for (const char* socket : {"/home/u/.ssh/agent", "/run/user/1/sbx/admin.sock", "/run/db/admin", "/srv/s"})
    CHECK_FALSE(policy.network.decide_socket(socket).allowed);
  CHECK(rights(policy.files, "/home/u/.ssh/*") == "---");
}

TEST_CASE("a child's policy is refused for each network key that could widen", "[network]") {
  const std::string members =
      GENERATE(R"("mode": "open")", R"("allowedDomains": ["a.test"])", R"("allowLocalPorts": [80])",
               R"("allowUnixSockets": ["/run/a"])", R"("hosts": {"a.test": "10.0.0.1"})");
  const std::string error = policy_error_of([&] { require_narrowing(document_of(members, Layer::child)); });
  CHECK(error == Holding{"a child session may only narrow"});
  CHECK(error == Holding{members.substr(1, members.find('"', 1) - 1)});
}

TEST_CASE_METHOD(LayeredNetwork, "a child has the narrower of the two modes", "[network]") {
  CHECK(child(R"("mode": "open")", "").network.mode == NetworkMode::open);
  CHECK(child(R"("mode": "open")", R"("mode": "allowlist")").network.mode == NetworkMode::allowlist);
  CHECK(child(R"("mode": "off")", R"("mode": "allowlist")").network.mode == NetworkMode::off);
  CHECK(child("", R"("mode": "off")").network.mode == NetworkMode::off);
}

TEST_CASE_METHOD(LayeredNetwork, "no grant undoes a host that a child denies", "[network]") {
  const Policy policy =
      with_grants(child(R"("allowedDomains": ["*.a.test"])", R"("deniedDomains": ["x.a.test"])"),
                  {grant(Effect::allow, Right::host, "x.a.test", Span::once)}, disk);
  CHECK(ruling(policy.network, "x.a.test:443") == "never");
  CHECK(ruling(policy.network, "y.a.test:443") == "allowed");
}

TEST_CASE_METHOD(LayeredNetwork, "network rules survive JSON", "[network]") {
  const NetworkRules rules = network(R"("mode": "open", "allowedDomains": ["*.a.test:443", "fd00::/8"],
      "deniedDomains": ["*:25", "0.0.0.0/0"], "allowLocalPorts": [80], "allowUnixSockets": ["/run/*", "@a/b"],
      "hosts": {"a.test": "::1", "b.test": "10.0.0.1"})");
  const NetworkRules read = sent(rules);
  CHECK((to_json(read) == to_json(rules)));
  CHECK(read.mode == NetworkMode::open);
  CHECK(read.pinned == rules.pinned);
  CHECK(ruling(read, "a.test:25") == "never");
  CHECK(ruling(read.decide_socket("@a/b")) == "allowed");
  CHECK(ruling(read.decide_socket("/run/user/1/sbx/admin.sock")) == "never");
}

TEST_CASE_METHOD(LayeredNetwork, "host rules from a file whose name is not UTF-8 survive JSON", "[network]") {
  const Document document =
      parse_document(network_policy(R"("allowedDomains": ["a.test"])"), "caf\xe9.json", Layer::user);
  const NetworkRules rules = resolve_policy(std::nullopt, {document}, setting, disk).network;
  CHECK(sent(rules).hosts.at(0).origin == rules.hosts.at(0).origin);
}

}  // namespace sbx
