#include "daemon/network/ssh_messages.hpp"
#include "daemon/secrets/vault.hpp"
#include "policy/logins/login_use.hpp"
#include "policy/policy_error.hpp"
#include "tests/fuzz/targets.hpp"

namespace sbx::fuzz {

bool settings(std::string_view input) {
  bool has_secrets = false;
  for (const SecretSource& source :
       {SecretSource{".env", nullptr, true}, SecretSource{".bashrc"}, SecretSource{".netrc"},
        SecretSource{".npmrc", &catalogue().settings.front()}}) {
    const FoundSecrets found = find_secrets(input, source);
    std::size_t end = 0;
    for (const StoredSecret& secret : found.secrets) {
      expect(secret.begin >= end && secret.size != 0, "secrets are in order, and apart");
      end = secret.begin + secret.size;
    }
    expect(end <= input.size(), "secrets lie in the text");
    Vault vault("key");
    const std::string served = vault.redact(std::string(input), found.secrets, "/f").text;
    const auto restored = unless<std::runtime_error>([&] { return vault.restore(served, "/f", source); });
    expect(served.size() == input.size() && restored.value_or(served).size() == input.size(),
           "the length stays");
    has_secrets = has_secrets || end != 0;
  }
  return has_secrets;
}

bool logins(std::string_view input) {
  const Destination host{{"forge.test", {}}, 443};
  const LoginUse use =
      use_of({"POST", host, "/r.git/git-receive-pack", "application/x-git-receive-pack-request"}, input, true)
          .value();
  expect(!use.only_reads() || input.find("0000") != std::string_view::npos, "only an empty push reads");
  expect(!use.decide({}).allowed, "no rule, no login");
  use_of({"POST", host, "/graphql", "application/json"}, input, true).value();
  unless<PolicyError>([&] { return LoginPattern::parse(input, true); });
  expect(!is_known_host(input, host, std::string(input) + "key"), "no file holds a longer key");
  return read_agent_request(input).type != AgentRequest::Type::other || !use.refs.empty();
}

}  // namespace sbx::fuzz
