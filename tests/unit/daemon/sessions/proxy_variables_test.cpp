#include "daemon/sessions/proxy_variables.hpp"

#include "protocol/rpc/bytes.hpp"
#include "tests/catch.hpp"
#include "tests/unit/support/failure.hpp"

namespace sbx {
namespace {

/// The proxy for a tunnel, `direct`, or the error.
std::string way(const Environment& settings, std::string_view to = "example.com:443",
                bool plain_http = false) {
  try {
    const auto upstream = upstream_for(settings, Destination::parse(to).value(), plain_http);
    return upstream ? upstream->proxy.text() : "direct";
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

std::string authorization(const std::string& url) {
  return upstream_for({{"https_proxy", url}}, *Destination::parse("example.com:443"), false)
      .value()
      .authorization;
}

bool is_excepted(const std::string& exceptions, std::string_view to) {
  return way({{"https_proxy", "p.test"}, {"NO_PROXY", exceptions}}, to) == "direct";
}

}  // namespace

TEST_CASE("a tunnel takes the first of the user's proxy variables that is set", "[network]") {
  const std::array names{"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "http_proxy", "HTTP_PROXY"};
  Environment settings;
  for (const char* name : names) settings[name] = "p.test:" + std::to_string(settings.size() + 10);
  for (const char* name : names) {
    CHECK(way(settings) == settings.at(name));
    settings[name] = " ";
  }
  CHECK(way(settings) == "direct");
}

TEST_CASE("plain HTTP does not take the proxy for HTTPS", "[network]") {
  CHECK(way({{"https_proxy", "s.test"}}, "example.com:80", true) == "direct");
  CHECK(way({{"all_proxy", "a.test"}, {"HTTP_PROXY", "h.test"}}, "example.com:80", true) == "h.test:80");
}

TEST_CASE("a proxy's URL may lack its scheme and port", "[network]") {
  CHECK(way({{"https_proxy", "HTTP://P.test:3128/"}}) == "p.test:3128");
  CHECK(way({{"https_proxy", " p.test "}}) == "p.test:80");
  CHECK(way({{"https_proxy", "http://u:p@[fd00::1]:8080"}}) == "[fd00::1]:8080");
}

TEST_CASE("a proxy's credentials are decoded", "[network]") {
  CHECK(authorization("http://p.test").empty());
  CHECK(authorization("http://u:p%40%3a%2F@p.test") == "Basic " + to_base64("u:p@:/"));
  CHECK(authorization("http://u:a@b/c%zz%4@p.test") == "Basic " + to_base64("u:a@b/c%zz%4"));
  CHECK(authorization("token@p.test") == "Basic " + to_base64("token:"));
}

TEST_CASE("an unusable proxy is an error that shows no credentials", "[network]") {
  const std::string error =
      way({{"https_proxy", GENERATE("socks5://u:secret@p.test", "https://u:secret@p.test", "http://u:secret@",
                                    "http://u:secret")}});
  CHECK(error == Holding{"your proxy variable"});
  CHECK(error != Holding{"secret"});
}

TEST_CASE("a name in NO_PROXY also stands for all below it", "[network]") {
  const std::string entry =
      GENERATE("example.com", ".example.com", "*.example.com", "a.test, EXAMPLE.com b.test");
  CHECK(is_excepted(entry, "example.com:443"));
  CHECK(is_excepted(entry, "a.b.example.com:443"));
  CHECK_FALSE(is_excepted(entry, "notexample.com:443"));
}

TEST_CASE("NO_PROXY takes ports and ranges and skips junk", "[network]") {
  CHECK(is_excepted("*", "example.com:443"));
  CHECK(is_excepted("example.com:443", "a.example.com:443"));
  CHECK_FALSE(is_excepted("example.com:80", "example.com:443"));
  CHECK(is_excepted("<local>,,10.0.0.0/8", "10.1.2.3:443"));
  CHECK(is_excepted("fd00::1", "[fd00::1]:443"));
  CHECK_FALSE(is_excepted(",.,<local>,10.0.0.0/8", "example.com:443"));
}

TEST_CASE("this machine is never reached through the user's proxy", "[network]") {
  for (const char* local : {"localhost:80", "127.0.0.2:80", "[::1]:80"}) CHECK(is_excepted("", local));
}

TEST_CASE("the daemon keeps only the proxy variables of a run", "[network]") {
  CHECK(proxy_settings({{"HTTPS_PROXY", "a"}, {"no_proxy", "b"}, {"TOKEN", "c"}}) ==
        Environment{{"HTTPS_PROXY", "a"}, {"no_proxy", "b"}});
}

TEST_CASE("a command gets the proxy of sbx and none of the user's", "[network]") {
  Environment environment{{"HTTPS_PROXY", "http://u:secret@p.test"},
                          {"ftp_proxy", "secret@p.test"},
                          {"npm_config_https_proxy", "http://u:secret@p.test"},
                          {"NO_PROXY", "secret.test"},
                          {"USE_PROXY", "1"}};
  lead_to_proxy(environment, {});
  for (const auto& entry : environment) CHECK(entry.second != Holding{"secret"});
  for (const char* name :
       {"http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"})
    CHECK(environment.at(name) == "http://127.0.0.1:1018");
  for (const char* name : {"no_proxy", "NO_PROXY"})
    CHECK(environment.at(name) == Holding{"localhost,127.0.0.1,::1"});
  CHECK(environment.at("USE_PROXY") == "1");
}

TEST_CASE("names are looked up over TCP unless the network is unfiltered", "[network]") {
  const auto options = [](NetworkMode mode, Environment environment) {
    NetworkRules rules;
    rules.mode = mode;
    lead_to_proxy(environment, rules);
    return variable(environment, "RES_OPTIONS");
  };
  CHECK(options(NetworkMode::allowlist, {}) == "use-vc ndots:0");
  CHECK(options(NetworkMode::off, {{"RES_OPTIONS", "ndots:5"}}) == "ndots:5 use-vc ndots:0");
  CHECK(options(NetworkMode::open, {}).empty());
}

}  // namespace sbx
