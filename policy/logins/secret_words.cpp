#include "policy/logins/secret_words.hpp"

#include <algorithm>

#include "policy/lists.hpp"
#include "policy/secrets/secret_marks.hpp"
#include "policy/text.hpp"

namespace sbx {

namespace {

using Words = std::initializer_list<std::string_view>;

bool is_one_of(std::string_view word, Words words) { return contains(words, word); }

bool ends_with_one_of(std::string_view word, Words endings) {
  return std::ranges::any_of(endings, [&](std::string_view ending) { return word.ends_with(ending); });
}

enum class Naming : std::uint8_t { none, weak, strong, password };

Naming naming_of(const std::vector<std::string>& words) {
  if (words.empty() ||
      is_one_of(words.back(),
                {"file",     "path", "dir",    "url",    "uri",     "name",   "id",       "type",
                 "env",      "cmd",  "helper", "length", "size",    "count",  "limit",    "command",
                 "format",   "ttl",  "store",  "host",   "program", "source", "provider", "user",
                 "endpoint", "sock", "method", "mode",   "expiry",  "header", "username", "registry"}))
    return Naming::none;
  Naming naming = Naming::none;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    const bool is_qualified =
        at != 0 && is_one_of(words[at - 1], {"api", "access", "secret", "private", "auth", "master",
                                             "signing", "encryption", "license"});
    if (word == "public" || word == "publishable") return Naming::none;
    if (ends_with_one_of(word, {"password", "passwd", "passphrase"}) ||
        (at != 0 && at + 1 == words.size() && is_one_of(word, {"pass", "pwd"})))
      return Naming::password;
    if (ends_with_one_of(word, {"token", "secret", "apikey", "credential", "credentials", "accesskey",
                                "secretkey", "privatekey", "authorization"}) ||
        (word == "key" && is_qualified))
      naming = Naming::strong;
    if (is_one_of(word,
                  {"key", "keys", "pass", "pat", "creds", "secrets", "jwt", "auth", "cookie", "tokens"}))
      naming = std::max(naming, Naming::weak);
  }
  return naming;
}

bool is_place(std::string_view value) {
  // One base64 key in 64 starts with a slash.
  const bool is_base64 = is_random(value) && std::ranges::count_if(value, ascii::is_upper) >= 6 &&
                         value.find_first_of("._-") == std::string_view::npos;
  return (value.starts_with('/') && !is_base64) || value.starts_with("./") || value.starts_with("../") ||
         value.starts_with("~/") || value.find("://") != std::string_view::npos;
}

}  // namespace

std::vector<std::string> words_in(std::string_view key) {
  std::string spaced;
  for (const char letter : key) {
    if (ascii::is_upper(letter) && !spaced.empty() && ascii::is_lower(spaced.back())) spaced += ' ';
    spaced += ascii::is_letter(letter) ? letter : ' ';
  }
  std::vector<std::string> words = split(lower_case(spaced), ' ');
  std::erase(words, "");
  return words;
}

bool is_random(std::string_view value) {
  constexpr std::size_t shortest = 16;
  std::size_t turns = 0;
  const auto kind_of = [](char letter) {
    return ascii::is_digit(letter) ? 1 : ascii::is_upper(letter) ? 2 : 0;
  };
  for (std::size_t at = 1; at < value.size(); ++at)
    turns += kind_of(value[at]) != kind_of(value[at - 1]) ? 1U : 0U;
  const bool is_mixed =
      std::ranges::any_of(value, ascii::is_digit) && std::ranges::any_of(value, ascii::is_letter);
  return value.size() >= shortest && value.find(' ') == std::string_view::npos &&
         (is_mixed ? turns >= 3 : 3 * turns >= value.size());
}

bool is_secret_setting(std::string_view key, std::string_view value, bool deliberate) {
  const std::vector<std::string> words = words_in(key);
  const Naming naming = naming_of(words);
  // A reference, or a blank to be filled in. Maven's own encryption has braces too.
  const bool stands_for_another = value.empty() || value.find("${") != std::string_view::npos ||
                                  value.starts_with("$(") || value.starts_with('`') ||
                                  value.starts_with("%(") || !variable_named_by(value).empty() ||
                                  (is_among(value.front(), "<{[") && is_among(value.back(), ">}]{["));
  const bool is_constant =
      is_one_of(lower_case(value), {"true", "false", "null", "none", "yes", "no", "on", "off"}) ||
      (value.size() <= 5 && std::ranges::all_of(value, ascii::is_digit));
  if (naming == Naming::none || stands_for_another || is_constant || value.starts_with("-----BEGIN") ||
      is_place(value))
    return false;
  if (naming == Naming::weak) return is_random(value);
  // `TOKEN_PREFIX` is about a token.
  const bool ends_in_it = words.size() == 1 || naming_of({"a", words.back()}) != Naming::none;
  if ((deliberate && ends_in_it) || is_random(value)) return true;
  return value.size() >= 6 && value.find(' ') == std::string_view::npos &&
         (naming == Naming::password || std::ranges::any_of(value, ascii::is_digit));
}

std::string variable_named_by(std::string_view value) {
  if (!value.starts_with('$')) return "";
  const bool is_braced = value.starts_with("${") && value.ends_with('}');
  value = is_braced ? value.substr(2, value.size() - 3) : value.substr(1);
  if (value.starts_with("env.")) value.remove_prefix(4);
  if (is_braced) value = value.substr(0, value.find_first_of(":-?"));
  const bool is_name = std::ranges::all_of(value, ascii::is_identifier);
  return is_name && (is_braced || std::ranges::none_of(value, ascii::is_lower)) ? std::string(value) : "";
}

std::optional<std::vector<std::string>> subject_of_address(std::string_view key) {
  std::vector<std::string> words = words_in(key);
  const auto is_address = [](std::string_view word) {
    return is_one_of(word, {"url", "uri", "registry", "server", "host", "hostname", "pghost", "index",
                            "repository", "endpoint", "address", "addr"});
  };
  if (words.empty() || !is_address(words.back())) return std::nullopt;
  while (!words.empty() && (is_address(words.back()) || is_one_of(words.back(), {"api", "base", "repo"})))
    words.pop_back();
  return words;
}

bool is_about_a_database(std::string_view key) {
  return std::ranges::any_of(words_in(key), [](std::string_view word) {
    return is_one_of(word, {"db", "database", "postgres", "postgresql", "pg", "pghost", "pgpassword", "mysql",
                            "mariadb", "mongo", "mongodb", "redis", "rabbitmq", "rds", "sql"});
  });
}

bool is_apps_own_key(std::string_view key) {
  return is_one_of(
      join(words_in(key), "_"),
      {"secret_key", "secret_key_base", "session_secret", "session_key", "jwt_secret", "jwt_secret_key",
       "nextauth_secret", "auth_secret", "better_auth_secret", "app_key", "app_secret", "cookie_secret",
       "csrf_secret", "django_secret_key", "flask_secret_key", "nuxt_session_password", "payload_secret"});
}

}  // namespace sbx
