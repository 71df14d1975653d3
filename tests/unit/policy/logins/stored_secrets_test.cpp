#include <boost/algorithm/string/replace.hpp>

#include "daemon/network/secret_swap.hpp"
#include "daemon/secrets/vault.hpp"
#include "policy/logins/stored_secrets.hpp"
#include "policy/text.hpp"
#include "tests/catch.hpp"

namespace sbx {

namespace {

constexpr const char* made_up = "Xq7Lm2Zc9Vb4Nt8Rk3Yh6Wd1";

SecretSource source_named(const std::string& name) {
  const auto& listed = catalogue().settings;
  const auto file = std::ranges::find_if(listed, [&](const SettingsFile& one) {
    // Agents have files of the same names as a project and Composer.
    return one.path.ends_with("/" + name) && name != ".env" && one.endpoints.empty();
  });
  return {name, file != listed.end() ? &*file : nullptr, name == ".env",
          "[registries.corp]\nindex = \"sparse+https://corp.test/i/\""};
}

/// Each secret as "value@hosts", where S is the made-up one.
std::string found_in(const std::string& name, std::string text) {
  boost::algorithm::replace_all(text, "<S>", made_up);
  std::vector<std::string> found;
  for (const StoredSecret& secret : find_secrets(text, source_named(name)).secrets)
    found.push_back((secret.value == made_up ? "S" : secret.value) + "@" + join(secret.hosts, ","));
  return join(found, " ");
}

TEST_CASE("a dollar sign is part of a password in data, and names a variable in a script", "[promise-8]") {
  CHECK(found_in("tool.json", R"json({"password": "pa$$w0rd123", "token": "$(pass show tool1)"})json") ==
        "pa$$w0rd123@");
  CHECK(found_in("tool.yaml", "password: pa$$w0rd123\n") == "pa$$w0rd123@");
  CHECK(found_in(".bashrc", "export PASSWORD=$first$second123\n").empty());
}

TEST_CASE("a diff shows no more of a file than a command may read", "[promise-8]") {
  CHECK(with_secrets_masked("API_TOKEN=pa$$w0rd123\n", ".dev.vars") == "API_TOKEN=***\n");
  const std::string large = "API_TOKEN=hunter2\n" + std::string(max_settings_bytes, '\n');
  CHECK(with_secrets_masked(large, ".env").find("hunter2") == std::string::npos);
  CHECK(with_secrets_masked(large, "notes.md") == large);
}

TEST_CASE("secrets are found with their hosts, however the file was saved", "[promise-8]") {
  using Row = std::array<std::string, 3>;
  const auto [name, text, expected] = GENERATE(
      Row{".npmrc", "@a:registry=https://corp.test/\n//corp.test:8/npm/:_authToken=<S>\n", "S@corp.test:8"},
      Row{".npmrc", "registry=https://corp.test\n_auth=dTpodW50ZXIy\n", "hunter2@corp.test"},
      Row{".npmrc", "//corp.test/:_password=\"aHVudGVyMg==\"\n; _authToken = <S>",
          "hunter2@corp.test S@registry.npmjs.org,registry.yarnpkg.com"},
      Row{".npmrc",
          "//localhost:4873/:_authToken=<S>\n//corp.test/:_authToken=${NPM_TOKEN}\nalways-auth=true", ""},
      Row{".yarnrc.yml",
          "npmScopes:\n  a:\n    npmRegistryServer: \"https://corp.test\"\n    npmAuthToken: <S>\n",
          "S@corp.test"},
      Row{".yarnrc.yml", "npmRegistries:\n  //corp.test:\n    npmAuthIdent: \"u:hunter2\"\n",
          "hunter2@corp.test"},
      Row{".yarnrc", "\"//corp.test/:_authToken\" \"<S>\"\n", "S@corp.test"},
      Row{"pip.conf", "[global]\nindex-url = https://u:p%40ss@corp.test/simple\n", "p@ss@corp.test"},
      Row{"uv.toml", "[[index]]\nurl = \"https://<S>@corp.test/simple\"\n", "S@corp.test"},
      Row{".pypirc", "[pypi]\npassword = <S>\n[corp]\nrepository = https://corp.test/\npassword: a b\n",
          "S@upload.pypi.org a b@corp.test"},
      Row{"credentials.toml",
          "[registry]\ntoken = \"<S>\"\n[registries.corp]\ntoken = \"Bearer abc\"\n[registries.x]\ntoken = "
          "\"x\"",
          "S@crates.io abc@corp.test x@"},
      Row{"settings.xml",
          "<s><!-- <password>old</password> <a> "
          "--><server><id>c</id><password>a&amp;b</password></server>\n<mirror><id>c</id><url>https://"
          "corp.test/m</url></mirror></s>",
          "old@ a&b@corp.test"},
      Row{"gradle.properties",
          "corpUrl=https://corp.test\ncorpPassword=<S>\nsigning.password=x1\norg.gradle.caching=true",
          "S@corp.test x1@"},
      Row{".netrc", "machine corp.test\n login u\n password <S>\ndefault password \"a b\"",
          "S@corp.test a b@"},
      Row{"hosts.yml", "github.com:\n    users:\n        u:\n            oauth_token: <S>\n",
          "S@github.com,api.github.com,uploads.github.com,api.githubcopilot.com,"
          "api.individual.githubcopilot.com,api.business.githubcopilot.com,api.enterprise.githubcopilot.com"},
      Row{"config.yml", "hosts:\n  corp.test:\n    token: <S> # mine\n    api_protocol: https\n",
          "S@corp.test"},
      Row{"auth.json", R"({"http-basic": {"corp.test": {"password": "a\"b"}}, "bearer": {"x.test": "<S>"}})",
          "a\"b@corp.test S@x.test"},
      Row{"config", "[http \"https://corp.test/\"]\n\textraheader = AUTHORIZATION: basic dTpodW50ZXIy\n",
          "hunter2@corp.test"},
      Row{".bashrc",
          "export A_TOKEN='<S>'; B_TOKEN=$(cat f) PASSWORD=$x\nset -gx B_SECRET hunter\nTOKEN_PREFIX=abc",
          "S@ hunter@"},
      Row{"tool.json",
          R"({"url": "https://corp.test", "token": "<S>", "theme": {"token": "keyword", "key": "ctrl+k"}})",
          "S@corp.test"},
      Row{"token", "<S>\n", "S@"},
      Row{".env",
          "DB_PASSWORD=x\nREDIS_URL=redis://:p@redis:6379\nSECRET_KEY=<S>\nCACHE_KEY=v2\nA_PUBLIC_KEY=<S>",
          ""},
      Row{".env", "DATABASE_URL=postgres://u:a/b@db.test/app\nA_URL=https://a.test\nA_KEY=<S>", "a/b@ S@"});
  CAPTURE(name, text);
  CHECK(found_in(name, text) == expected);
  CHECK(found_in(name, std::string(byte_order_mark) +
                           boost::algorithm::replace_all_copy(text, "\n", "\r\n")) == expected);
}

TEST_CASE("a variable is secret by its value as well as its name", "[promise-8]") {
  const Environment environment{
      {"CACHE_KEY", "v2"},
      {"USE_AUTH", "1"},
      {"SORT_KEY", "name"},
      {"SSH_AUTH_SOCK", "/run/a"},
      {"MAX_TOKENS", "4096"},
      {"PWD", "/a"},
      {"A_KEY", made_up},
      {"ARGS", std::string(R"({"args": ["-y", "--api-key", ")") + made_up + R"("]})"},
      {"NO_ARGS", R"({"args": ["--port", "8080", "--verbose"]})"},
      {"A_TOKEN", "short"},
      {"A_URL", "https://u:pw@a.test"},
      {"PLAIN", std::string("ghp_") + made_up}};
  std::vector<std::string> secret;
  for (const auto& [name, value] : environment) {
    if (!find_secrets(name, environment, {}).empty()) secret.push_back(name);
  }
  CHECK(secret == std::vector<std::string>{"ARGS", "A_KEY", "A_TOKEN", "A_URL", "PLAIN"});
}

TEST_CASE("a placeholder has its secret's length and kind, and is restored only in its place",
          "[promise-8]") {
  const SecretSource source = source_named(".npmrc");
  const std::string text = std::string("//corp.test/:_authToken=npm_") + made_up + made_up + "\n";
  Vault vault("key");
  const std::string served = vault.redact(text, find_secrets(text, source).secrets, "/f").text;
  CHECK(served.size() == text.size());
  CHECK(served.starts_with("//corp.test/:_authToken=npm_"));
  CHECK(served.find(made_up) == std::string::npos);
  const std::string elsewhere = "//evil" + served.substr(6);
  CHECK(vault.restore(elsewhere + served, "/f", source) == elsewhere + text);
  CHECK(vault.restore(served, "/other", source) == served);
  CHECK_THROWS_AS(vault.restore(elsewhere, "/f", source), std::runtime_error);
}

TEST_CASE("a value is masked in a reply wherever that is cut", "[promise-8]") {
  const std::string reply = "Xq " + std::string(made_up) + made_up + " Xq7";
  const std::string placeholder(24, 'p');
  for (std::size_t size = 1; size <= reply.size(); ++size) {
    for (const std::size_t least_held : {1U, 5U}) {
      ReplyMask mask;
      mask.add(made_up, placeholder);
      std::string passed;
      for (std::size_t at = 0; at < reply.size(); at += size)
        passed += mask.pass(reply.substr(at, size), least_held);
      passed += mask.finish();
      CHECK(passed.size() == reply.size());
      CHECK(passed.find("m2Zc") == std::string::npos);
      if (least_held == 1) CHECK(passed == "Xq " + placeholder + placeholder + " Xq7");
    }
  }
}

}  // namespace

}  // namespace sbx
