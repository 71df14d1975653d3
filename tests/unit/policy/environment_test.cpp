#include "policy/environment.hpp"

#include "tests/catch.hpp"

namespace sbx {

TEST_CASE("names of tokens and keys and passwords are secret", "[policy]") {
  for (const char* name :
       {"GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "OPENAI_API_KEY", "PGPASSWORD", "MYSQL_PWD",
        "npm_config__authToken", "npm_config__auth", "GITLAB_PAT", "API_KEY2"}) {
    CAPTURE(name);
    CHECK(is_secret_name(name));
  }
}

TEST_CASE("names that only resemble secrets are not", "[policy]") {
  for (const char* name : {"PATH", "PWD", "OLDPWD", "KEYBOARD", "MONKEY", "GIT_AUTHOR_NAME",
                           "GIT_CONFIG_KEY_0", "TOKENIZERS_PARALLELISM", "SSH_AUTH_SOCK"}) {
    CAPTURE(name);
    CHECK_FALSE(is_secret_name(name));
  }
}

TEST_CASE("env.allow passes a secret and env.deny beats it", "[policy]") {
  EnvironmentRules rules;
  rules.allow = {"NPM_*"};
  rules.deny = {"NPM_OLD_*", "EDITOR"};
  const auto [variables, withheld] = filter_environment(
      {{"NPM_TOKEN", "1"}, {"NPM_OLD_TOKEN", "2"}, {"GH_TOKEN", "3"}, {"EDITOR", "vi"}, {"LANG", "C"}},
      rules);
  CHECK(variables == Environment{{"NPM_TOKEN", "1"}, {"LANG", "C"}});
  CHECK(withheld == std::vector<std::string>{"EDITOR", "GH_TOKEN", "NPM_OLD_TOKEN"});
}

TEST_CASE("env.set overrides the caller and a default does not", "[policy]") {
  EnvironmentRules rules;
  rules.set = {{"GH_TOKEN", "set"}};
  rules.defaults = {{"A", "default"}, {"B", "default"}};
  const auto [variables, withheld] = filter_environment({{"GH_TOKEN", "caller"}, {"A", "caller"}}, rules);
  CHECK(variables == Environment{{"GH_TOKEN", "set"}, {"A", "caller"}, {"B", "default"}});
  CHECK(withheld.empty());
}

}  // namespace sbx
