#include "daemon/logins/run_secrets.hpp"

#include "daemon/logins/trust_files.hpp"
#include "daemon/loop/log.hpp"
#include "daemon/report/description.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/system_error.hpp"
#include "policy/git/git_directory.hpp"
#include "policy/lists.hpp"
#include "policy/logins/secret_words.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "policy/wildcard.hpp"

namespace sbx {

namespace {

bool tells_of_a_login(const std::string& output) {
  return holds_one_of(
      lower_case(output),
      std::array{" 401", " 403", "unauthori", "authenticat", "access denied", "credentials", "api key",
                 "invalid token", "invalid signature", "password is", "wrong password"});
}

/// With those that the user's own settings send to a host, as in `//host/:_authToken=${NPM_TOKEN}`.
VariableHosts hosts_of_variables(const Policy& policy) {
  VariableHosts hosts = policy.credentials.variables;
  for (const auto& [path, file] : policy.settings_files) {
    const std::string text = host_disk().exists(path) ? read_settings_file(path).value_or("") : "";
    if (!contains(text, '$') || policy.files.without_redaction().decide(path, Access::write).allowed)
      continue;
    for (auto& [name, found] : find_secrets(text, source_of(path, policy)).variables) {
      if (!found.empty()) hosts.emplace(name, std::move(found));
    }
  }
  return hosts;
}

}  // namespace

std::string RunSecrets::hand_over(std::string text, const std::vector<StoredSecret>& found,
                                  const std::string& source) {
  constexpr std::size_t most_recorded = 64;
  if (found.empty()) return text;
  Vault::Redacted redacted = session_.vault().redact(std::move(text), found, source);
  for (HeldSecret& secret : redacted.secrets) {
    HeldSecret& given = given_[{secret.source, secret.placeholder}];
    append(secret.hosts, given.hosts.size() < most_recorded && given.hosts != secret.hosts
                             ? given.hosts
                             : std::vector<HostPattern>());
    given = std::move(secret);
  }
  std::vector<std::string>& recorded = record_.facts.redacted;
  if (recorded.size() < most_recorded && !contains(recorded, source)) recorded.push_back(source);
  return std::move(redacted.text);
}

std::string RunSecrets::redact_file(const std::string& path, std::string text) {
  const FoundSecrets found = find_secrets(text, source_of(path, session_.policy()));
  if (found.is_unparsable)
    throw std::runtime_error("it is hidden whole, since it is malformed, not in UTF-8 or over 256 KiB");
  return hand_over(std::move(text), found.secrets, path);
}

void RunSecrets::redact_variables(Environment& environment) {
  const EnvironmentRules& rules = session_.policy().environment;
  const auto sounds_secret = [](const auto& entry) { return is_secret_name(entry.first); };
  const VariableHosts hosts = std::ranges::any_of(environment, sounds_secret)
                                  ? hosts_of_variables(session_.policy())
                                  : session_.policy().credentials.variables;
  for (auto& [name, value] : environment) {
    if (rules.set.contains(name) || matches_any(rules.allow, name)) continue;
    value = hand_over(value, find_secrets(name, environment, hosts), name);
  }
}

void RunSecrets::redirect_settings(Environment& environment) {
  const Policy& policy = session_.policy();
  for (const auto& [path, file] : policy.settings_files) {
    const auto text = policy.files.redacts(path) ? read_settings_file(path) : std::nullopt;
    if (!text) continue;
    const bool can_move =
        !file->variable.empty() && !find_secrets(*text, source_of(path, policy)).is_unparsable;
    if (can_move)
      environment[file->variable] =
          put_in_temporary(session_, ".sbx" + std::string(base_name(path)), redact_file(path, *text));
    const auto is_named = [&](const std::string& program) {
      return record_.command().find(program) != std::string::npos;
    };
    if (!can_move && std::ranges::any_of(file->programs, is_named))
      record_.remark(printable(path) +
                     " is hidden, since it holds a secret and this back end cannot redact it. Its settings "
                     "do not apply.");
  }
}

bool RunSecrets::offer_git_helper(Environment& environment) const {
  const Policy& policy = session_.policy();
  const std::string& client = session_.source().client_program();
  const bool has_helper = NamedPaths::of(host_disk(), policy.protection.git_configs, policy.protection.home)
                              .has_credential_helper;
  const std::string store = real_path(session_.source().home() + "/.git-credentials");
  if (!has_helper || policy.settings_files.empty() || !policy.private_home.empty() ||
      contains(client, '\'') || !policy.files.decide(client, Access::read).allowed ||
      policy.files.decide(store, Access::read).allowed)
    return false;
  // The empty value drops the user's helpers, which would look for their store or keyring in here.
  std::string& settings = environment["GIT_CONFIG_PARAMETERS"];
  settings += std::string(settings.empty() ? "" : " ") + R"('credential.helper=' 'credential.helper=!")" +
              client + "\" credential'";
  return true;
}

void RunSecrets::prepare(Environment& environment) {
  redact_variables(environment);
  if (!session_.backend().abilities().judges_writes) redirect_settings(environment);
  bool for_java = std::ranges::any_of(given_, [](const auto& entry) { return !entry.second.hosts.empty(); });
  bool has_logins = for_java;
  for (const auto& [path, holding] : session_.loaded().secret_files) {
    if (holding != Holding::logins || !session_.policy().files.redacts(path)) continue;
    const SettingsFile* listed = source_of(path, session_.policy()).listed;
    has_logins = true;
    // Java announces its options on standard error, so it gets them only where it may need them.
    for_java = for_java || (listed != nullptr && contains(listed->programs, "java")) ||
               is_within(path, session_.source().workspace());
  }
  const bool for_git = offer_git_helper(environment);
  try {
    if (has_logins || for_git) add_our_trust(environment, session_, has_logins ? "" : "GIT_", for_java);
  } catch (const SystemError& error) {
    // Only connections to a secret's own host need it.
    log_error(error.what());
  }
}

void RunSecrets::ask_helper(const std::vector<std::string>& words, const std::string& input,
                            const std::function<void(const std::string&)>& then) {
  constexpr std::size_t most_helpers = 32;
  // The user may have to unlock a keyring.
  constexpr double seconds = 60;
  const std::string key = shell_line(words) + input;
  if (const auto said = helpers_said_.find(key); said != helpers_said_.end()) return then(said->second);
  if (helpers_.size() == most_helpers) return then("");
  Environment environment = session_.outside_environment();
  for (const char* name : {"GIT_ASKPASS", "SSH_ASKPASS", "GH_TOKEN", "GITHUB_TOKEN"}) {
    if (words.front() == "gh" || !std::string_view(name).ends_with("TOKEN")) environment.erase(name);
  }
  environment.insert_or_assign("GIT_TERMINAL_PROMPT", "0");
  environment.insert_or_assign("GCM_INTERACTIVE", "never");
  helpers_.emplace_back().emplace(loop_, children_, session_.sandbox(), words, environment, input, seconds,
                                  [this, key, then](const HelperProcess::Reply& reply) {
                                    then(helpers_said_[key] = reply.failure.empty() ? reply.said : "");
                                  });
}

/// Each host is a block at the start of a line. One without the token keeps it in a keyring.
void RunSecrets::add_keyring_logins(const std::string& path, std::string text, std::size_t from,
                                    const std::function<void(std::string)>& then) {
  const SettingsFile* file = source_of(path, session_.policy()).listed;
  for (std::size_t end = 0; file != nullptr && !file->keyring.empty() && from < text.size(); from = end) {
    const std::size_t body = text.find('\n', from) + 1;
    if (body == 0) break;
    for (end = body; end < text.size() && text[end] == ' ';)
      end = std::min(text.find('\n', end), text.size()) + 1;
    const std::string_view head = trim(std::string_view(text).substr(from, body - from));
    const auto host =
        head.ends_with(':') ? Destination::parse(head.substr(0, head.size() - 1)) : std::nullopt;
    if (!host || end == body || text.substr(body, end - body).find(file->keyring_key) != std::string::npos)
      continue;
    std::vector<std::string> words = file->keyring;
    words.emplace_back(head.substr(0, head.size() - 1));
    const std::string start =
        text.substr(body, text.find_first_not_of(' ', body) - body) + file->keyring_key + ": ";
    return ask_helper(words, "", [=, this](const std::string& token) {
      const std::string line =
          token.empty() || token.find_first_of(" \n") != std::string::npos ? "" : start + token + "\n";
      add_keyring_logins(path, std::string(text).insert(body, line), end + line.size(), then);
    });
  }
  then(std::move(text));
}

void RunSecrets::serve(const report::Redaction& wanted,
                       const std::function<void(const order::Release&)>& release) {
  const auto answer = [=, this](std::string text) {
    order::Release order{wanted.ticket, false};
    try {
      // The edit may stem from an earlier life of the daemon, so the file's present secrets are learnt first.
      const SecretSource source = source_of(wanted.path, session_.policy());
      if (wanted.edited) session_.vault().redact(text, find_secrets(text, source).secrets, wanted.path);
      order.text = wanted.edited ? session_.vault().restore(*wanted.edited, wanted.path, source)
                                 : redact_file(wanted.path, std::move(text));
    } catch (const std::runtime_error& error) {
      order.error = EACCES;
      order.text = error.what();
    }
    release(order);
  };
  const auto text = read_settings_file(wanted.path);
  if (!text && !wanted.edited)
    return release(
        {.ticket = wanted.ticket, .judge_again = false, .error = EACCES, .text = "it cannot be read"});
  wanted.edited ? answer(text.value_or("")) : add_keyring_logins(wanted.path, *text, 0, answer);
}

void RunSecrets::ask_git(const Destination& destination, const std::string& description,
                         const std::function<void(const std::string&)>& then) {
  ask_helper({"git", "-c", "core.askPass=", "credential", "fill"}, description,
             [=, this](const std::string& said) {
               std::string answer;
               for (const std::string& line : split(said, '\n')) {
                 const std::string value = line.substr(line.find('=') + 1);
                 if (!line.starts_with("username=") && !line.starts_with("password=")) continue;
                 const bool is_secret = (line.starts_with("password=") || is_random(value)) &&
                                        !value.empty() && !destination.host.is_local();
                 const std::vector<StoredSecret> secret{
                     {line.size() - value.size(), value.size(), value, "password", {destination.text()}}};
                 answer += (is_secret ? hand_over(line, secret, "git's credential helper") : line) + "\n";
               }
               then(answer);
             });
}

std::vector<HeldSecret> RunSecrets::for_host(const Destination& destination) const {
  const Policy& policy = session_.policy();
  std::vector<HeldSecret> secrets;
  for (const auto& [key, secret] : given_) {
    if (std::ranges::none_of(secret.hosts,
                             [&](const HostPattern& host) { return host.matches(destination); }))
      continue;
    // The user may have taken its source away since.
    if (secret.source.starts_with('/')
            ? policy.files.without_redaction().decide(secret.source, Access::read).allowed
            : !matches_any(policy.environment.deny, secret.source))
      secrets.push_back(secret);
  }
  return secrets;
}

void RunSecrets::explain_failure() {
  RunFacts& facts = record_.facts;
  const std::string output = facts.tail.text();
  const bool is_about_a_login = tells_of_a_login(output);
  std::map<std::string, std::vector<std::string>> unbound;
  for (const auto& [key, secret] : given_) {
    if (secret.hosts.empty()) unbound[secret.source].push_back(secret.key.empty() ? "a token" : secret.key);
  }
  for (const auto& [source, keys] : unbound) {
    if (!source.starts_with('/')) facts.withheld_variables.push_back(source);
    if (!source.starts_with('/') || !is_about_a_login) continue;
    record_.refused({.operation = "read",
                     .target = source,
                     .rule = "it got a placeholder for " + some_of(keys, 3) +
                             ", whose host is unknown; credentials.env binds one",
                     .obstacle = Obstacle::guard},
                    Approval::not_asked);
  }
  std::erase_if(facts.withheld_variables, [&](const std::string& name) {
    return !is_about_a_login && output.find(name) == std::string::npos &&
           facts.command.find(name) == std::string::npos;
  });
}

}  // namespace sbx
