#include "client/authoring/first_policy.hpp"

#include "policy/text.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/fake_account.hpp"

namespace sbx {

TEST_CASE("only the host and port of a registry's address are kept", "[init]") {
  const auto hosts = [](std::string_view text) { return join(registry_hosts(text, ""), " "); };
  CHECK(hosts("https://me:p@ss,'x@A.test:8443/path?token=1") == "a.test:8443");
  CHECK(hosts("https://a.test,https://me:pw@b.test|direct") == "a.test b.test");
  CHECK(hosts("index = \"sparse+https://a.test/@scope/\"\n<url>http://b.test</url>") == "a.test b.test");
  CHECK(hosts("http://localhost/ https://127.0.0.1") == "localhost:80 127.0.0.1:443");
  CHECK(hosts("https://token:12/34@a.test/").empty());
  CHECK(
      hosts("undefined\nfile:///srv\n# https://a.test\nhttps://*.test\nhttps://\x1b.test\nhttps://").empty());
  CHECK(join(registry_hosts("proxy=http://a.test\nindex-url=http://b.test", "index-url"), " ") == "b.test");
}

TEST_CASE_METHOD(FakeAccount, "a first policy allows only the accepted hosts", "[init]") {
  CHECK(resolve(first_policy({})).network.hosts.empty());
  const Policy policy =
      resolve(first_policy({{"npm", {"a.test"}, true}, {"go", {"b.test"}, false}, {"mvn", {}, false}}));
  CHECK(policy.warnings.empty());
  REQUIRE(policy.network.hosts.size() == 1);
  CHECK(policy.network.hosts[0].pattern.text() == "a.test");
}

}  // namespace sbx
