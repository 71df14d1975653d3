#include "policy/logins/stored_secrets.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "policy/files/name_set.hpp"
#include "policy/lists.hpp"
#include "policy/logins/secret_words.hpp"
#include "policy/logins/settings_entries.hpp"
#include "policy/network/host.hpp"
#include "policy/path.hpp"
#include "policy/secrets/secret_marks.hpp"
#include "policy/secrets/secret_shapes.hpp"
#include "policy/text.hpp"
#include "policy/url/url.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx {

namespace {

using Coding = StoredSecret::Coding;

/// The host in a URL or in `//host/path`. With `may_be_bare`, also one that stands alone.
std::string host_in(std::string_view text, bool may_be_bare) {
  const std::size_t slashes = text.find("//");
  if (slashes == std::string_view::npos && !may_be_bare) return "";
  text.remove_prefix(slashes != std::string_view::npos ? slashes + 2 : text.find_first_of("\"'") + 1);
  text = text.substr(0, text.find_first_of("/?#\"' "));
  const auto destination = Destination::parse(text.substr(text.rfind('@') + 1));
  if (!destination) return "";
  return destination->port == 0 ? destination->host.text() : destination->text();
}

/// Also the names that a project's containers usually have.
bool is_this_machine(const std::string& host) {
  const auto destination = Destination::parse(host);
  return destination && (destination->host.is_local() || destination->host.name == "host.docker.internal" ||
                         (!contains(destination->host.name, '.') && is_about_a_database(host)));
}

/// The host of a section or a key that is named after one.
std::string host_named(std::string_view name) {
  const std::string host = host_in(name, !contains(name, '_'));
  return contains(host, '.') || host.starts_with("localhost") || name.find("//") != std::string_view::npos
             ? host
             : "";
}

/// A login for a site also holds for its other hosts.
SecretHosts with_related(const std::string& host) {
  const auto& logins = catalogue().logins;
  const auto login =
      std::ranges::find_if(logins, [&](const Login& one) { return contains(one.hosts, host); });
  return login != logins.end() ? login->hosts : SecretHosts{host};
}

class SecretFinder {
 public:
  SecretFinder(std::string_view text, SecretSource source, Settings settings)
      : text_(text), source_(std::move(source)), settings_(std::move(settings)), taken_(text.size()) {
    note_addresses(settings_);
    if (const auto other = read_settings(source_.companion, SettingsSyntax::lines)) note_addresses(*other);
  }

  /// For a variable, the others stand in for the lines around it.
  void note_address(std::string_view key, std::string_view value, const std::string& group) {
    auto subject = subject_of_address(key);
    if (std::string host = subject ? host_in(value, true) : ""; !host.empty()) {
      has_remote_database_ = has_remote_database_ || (is_about_a_database(key) && !is_this_machine(host));
      if (addresses_.size() < 1000) addresses_.push_back({group, std::move(*subject), std::move(host)});
    }
  }

  FoundSecrets find() {
    take_marked(mask_private_keys);
    for (std::size_t at = text_.find("://"); at != std::string_view::npos; at = text_.find("://", at + 3))
      read_url(at + 3);
    for (const SettingsEntry& entry : settings_.entries) read_entry(entry);
    take_marked(mask_known_tokens);
    if (source_.listed != nullptr || is_secret_name(source_.name)) take_random_words();
    take_repetitions();
    std::ranges::sort(found_.secrets, {}, &StoredSecret::begin);
    return std::move(found_);
  }

 private:
  struct Address {
    std::string group;
    std::vector<std::string> subject;
    std::string host;
  };

  /// Sections belong together if they have the same name or, as in Maven's settings, the same `id`.
  static std::vector<std::string> groups_of(const Settings& settings) {
    std::vector<std::string> groups;
    groups.reserve(settings.sections.size());
    for (const SettingsSection& section : settings.sections)
      groups.push_back(
          groups.empty() ? "" : (groups[section.parent] + "/" + std::string(section.name)).substr(0, 256));
    for (const SettingsEntry& entry : settings.entries) {
      if (entry.key == "id" && entry.quote == '<') groups[entry.section] = "#" + std::string(entry.value);
    }
    return groups;
  }

  void note_addresses(const Settings& settings) {
    const std::vector<std::string> groups = groups_of(settings);
    if (&settings == &settings_) groups_ = groups;
    for (const SettingsEntry& entry : settings.entries)
      note_address(entry.key, entry.value, groups[entry.section]);
  }

  [[nodiscard]] std::size_t offset_of(std::string_view part) const {
    return static_cast<std::size_t>(part.data() - text_.data());
  }

  /// Returns whether no part of it had been dealt with.
  bool claim(std::string_view part) {
    const auto first = taken_.begin() + static_cast<std::ptrdiff_t>(offset_of(part));
    if (part.empty() || std::find(first, first + std::ssize(part), true) != first + std::ssize(part))
      return false;
    std::fill_n(first, part.size(), true);
    return true;
  }

  void take(std::string_view part, std::string value, std::string_view key, SecretHosts hosts,
            Coding coding = Coding::plain) {
    if (!claim(part)) return;
    for (const Login& login : catalogue().logins) {
      const auto fits = [&](const std::string& prefix) { return value.starts_with(prefix); };
      if (!std::ranges::any_of(login.prefixes, fits)) continue;
      // No local server has issued it.
      if (hosts.empty() || is_this_machine(hosts.front())) hosts = login.hosts;
    }
    if (hosts.empty() || !is_this_machine(hosts.front()))
      found_.secrets.push_back(
          {offset_of(part), part.size(), std::move(value), std::string(key), std::move(hosts), coding});
  }

  void take_marked(void (*mark)(SecretMarks&)) {
    SecretMarks marks(text_);
    mark(marks);
    for (std::size_t at = 0; at < text_.size(); ++at) {
      const std::size_t begin = at;
      while (marks.is_masked(at)) ++at;
      const std::string_view part = text_.substr(begin, at - begin);
      if (!part.empty()) take(part, std::string(part), "", {});
    }
  }

  void read_url(std::size_t begin) {
    const std::string_view rest = text_.substr(begin, 4096);
    const std::string_view word = rest.substr(0, rest.find_first_of(" \t\r\n\"'<>"));
    std::size_t sign = word.substr(0, word.find('/')).rfind('@');
    // People write a slash into a password without escaping it. Digits before it are a port.
    if (sign == std::string_view::npos && !Destination::parse(word.substr(0, word.find('/'))))
      sign = word.find('@');
    const auto url = sign != std::string_view::npos
                         ? Url::parse("x://" + std::string(word.substr(0, word.find_first_of("/?#,", sign))),
                                      Url::Path::ignored)
                         : std::nullopt;
    if (!url) return;
    const std::string_view login = word.substr(0, sign);
    const std::string host = host_in(url->host_and_port, true);
    const bool is_web = text_.substr(0, begin).ends_with("https://");
    const SecretHosts hosts =
        !host.empty() && (is_web || is_this_machine(host)) ? with_related(host) : SecretHosts();
    const std::size_t colon = std::min(login.find(':'), sign);
    const std::string_view password = login.substr(std::min(colon + 1, sign));
    const bool is_token_first = is_random(url->user) && !is_random(password);
    if (is_token_first) take(login.substr(0, colon), url->user, host, hosts);
    if (const std::string name = variable_named_by(password); !name.empty()) {
      found_.variables[name] = hosts;
    } else if (url->password && password != "x-oauth-basic") {
      take(password, *url->password, host, hosts);
    }
  }

  [[nodiscard]] std::string address_beside(const SettingsEntry& entry) const {
    const std::vector<std::string> words = words_in(entry.key);
    const Address* best = nullptr;
    for (const Address& one : addresses_) {
      const bool fits = one.subject.empty()
                            ? std::ranges::any_of(entry.key, ascii::is_lower)
                            : std::ranges::mismatch(one.subject, words).in1 == one.subject.end();
      if (fits && one.group == groups_[entry.section] &&
          (best == nullptr || one.subject.size() > best->subject.size()))
        best = &one;
    }
    return best != nullptr ? best->host : "";
  }

  [[nodiscard]] SecretHosts hosts_of(const SettingsEntry& entry) const {
    const std::string key(entry.key);
    if (source_.variables != nullptr && source_.variables->contains(key)) return source_.variables->at(key);
    std::string host = key.find("//") != std::string::npos || is_keyed_by_host(entry) ? host_named(key) : "";
    for (std::size_t at = entry.section, depth = 0; at != 0 && host.empty() && depth < 8; ++depth) {
      // A table's name has dots too.
      const std::string_view name = settings_.sections[at].name;
      if (name.data() == text_.data() || name.empty() || text_[offset_of(name) - 1] != '[' ||
          contains(name, '"'))
        host = host_named(name);
      at = settings_.sections[at].parent;
    }
    if (const std::string beside = address_beside(entry);
        host.empty() && (!source_.is_in_project || is_this_machine(beside)))
      host = beside;
    if (!host.empty()) return with_related(host);
    for (const Login& login : catalogue().logins) {
      if (contains(login.variables, key)) return login.hosts;
    }
    const std::string& group = groups_[entry.section];
    if (source_.listed == nullptr || !source_.listed->hosts.contains(group)) return {};
    const SecretHosts listed = split(source_.listed->hosts.at(group), ' ');
    return listed.size() == 1 ? with_related(listed.front()) : listed;
  }

  [[nodiscard]] bool is_oauth_token(const SettingsEntry& entry) const {
    const auto holds_it = [&](const auto& key) {
      return key.first.ends_with("_token") && key.second == entry.key;
    };
    return source_.listed != nullptr && entry.quote == '"' &&
           std::ranges::any_of(source_.listed->endpoints, [&](const TokenEndpoint& one) {
             return std::ranges::any_of(one.keys, holds_it);
           });
  }

  /// As in Composer's `"github-oauth": {"github.com": TOKEN}`.
  [[nodiscard]] bool is_keyed_by_host(const SettingsEntry& entry) const {
    const std::string_view section = settings_.sections[entry.section].name;
    return source_.listed != nullptr && contains(entry.key, '.') &&
           (section == "bearer" || section.ends_with("-oauth") || section.ends_with("-token"));
  }

  /// A file that nobody has listed may be a script, or a template that a tool fills in.
  [[nodiscard]] bool is_computed(const SettingsEntry& entry) const {
    if (source_.name.empty() || source_.listed != nullptr || source_.is_in_project || entry.quote == '\'')
      return false;
    const bool is_data =
        contains(std::array{"json", "jsonc", "yaml", "yml", "toml", "ini", "properties", "xml"},
                 source_.name.substr(source_.name.rfind('.') + 1)) ||
        text_.starts_with('{');
    return is_data ? holds_one_of(entry.value, std::array{"${", "$("}) : contains(entry.value, '$');
  }

  void read_entry(SettingsEntry entry) {
    const std::string name = lower_case(entry.key.substr(entry.key.rfind(':') + 1));
    const std::string scheme = lower_case(entry.value.substr(0, entry.value.find(' ') + 1));
    if (scheme == "bearer " || scheme == "basic " || scheme == "token ")
      entry.value.remove_prefix(scheme.size());
    if (const std::string variable = variable_named_by(entry.value); !variable.empty()) {
      if (is_secret_setting(entry.key, "secret", true)) found_.variables[variable] = hosts_of(entry);
      return;
    }
    if (is_computed(entry)) return;
    const std::string value = unescaped(entry);
    const auto decoded = from_base64(value);
    const bool is_login =
        (name == "_auth" || name == "auth" || name == "npmauthident" || scheme == "basic ") && decoded &&
        contains(*decoded, ':') && printable(*decoded) == *decoded;
    if (is_login)
      return take(entry.value, decoded->substr(decoded->find(':') + 1), entry.key, hosts_of(entry),
                  Coding::base64_login);
    if (name == "_password" && decoded)
      return take(entry.value, *decoded, entry.key, hosts_of(entry), Coding::base64);
    if (name == "npmauthident" && contains(value, ':')) {
      entry.value.remove_prefix(entry.value.find(':') + 1);
      return take(entry.value, unescaped(entry), entry.key, hosts_of(entry));
    }
    const bool is_bound = source_.variables != nullptr && source_.variables->contains(std::string(entry.key));
    const bool deliberate = source_.listed != nullptr || std::ranges::none_of(entry.key, ascii::is_lower);
    if (!is_bound && !is_keyed_by_host(entry) && !is_oauth_token(entry) &&
        !is_secret_setting(entry.key, value, deliberate))
      return;
    const bool is_local =
        is_apps_own_key(entry.key) || (is_about_a_database(entry.key) && !has_remote_database_);
    if (is_bound || !source_.is_in_project || !is_local) take(entry.value, value, entry.key, hosts_of(entry));
  }

  /// In a file that is known to hold secrets, a word that looks like one is one.
  void take_random_words() {
    for (const SettingsEntry& entry : settings_.entries) {
      // Agents send these along, and would be refused with any other.
      if (contains(std::array{"id", "model", "account_id", "accountId"}, entry.key) && text_.starts_with('{'))
        claim(entry.value);
    }
    for (std::size_t at = text_.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
         at < text_.size();) {
      const std::string_view word = text_.substr(at, text_.find_first_of(" \t\r\n\"'=<>,", at) - at);
      if (word.size() >= 24 && is_random(word) && word.find_first_of(":.") == std::string_view::npos &&
          !word.starts_with('/') && !word.starts_with('~'))
        take(word, std::string(word), "", {});
      at += word.size() + 1;
    }
  }

  void take_repetitions() {
    constexpr std::size_t most_searched = 256;
    for (std::size_t next = 0, count = std::min(found_.secrets.size(), most_searched); next < count; ++next) {
      const StoredSecret secret = found_.secrets[next];
      const std::string_view part = text_.substr(secret.begin, secret.size);
      for (std::size_t at = is_random(part) ? text_.find(part) : std::string_view::npos;
           at != std::string_view::npos; at = text_.find(part, at + part.size()))
        take(text_.substr(at, part.size()), secret.value, "", {}, secret.coding);
    }
  }

  std::string_view text_;
  SecretSource source_;
  Settings settings_;
  std::vector<bool> taken_;
  std::vector<std::string> groups_;
  std::vector<Address> addresses_;
  bool has_remote_database_ = false;
  FoundSecrets found_;
};

}  // namespace

FoundSecrets find_secrets(std::string_view text, const SecretSource& source) {
  const bool is_netrc =
      source.name.ends_with("netrc") || (source.listed != nullptr && source.listed->is_netrc);
  const auto syntax = is_netrc                                           ? SettingsSyntax::netrc
                      : source.listed != nullptr || source.is_in_project ? SettingsSyntax::lines
                                                                         : SettingsSyntax::script;
  if (text.size() > max_settings_bytes) return {{}, {}, true};
  auto settings = read_settings(text, syntax);
  const auto has_content = [](const std::string& line) {
    return trim(line).find_first_of("#;[") != 0 && !trim(line).empty();
  };
  if (settings && source.listed != nullptr && settings->entries.empty() && settings->sections.size() == 1 &&
      text.find_first_of("=:") == std::string_view::npos &&
      std::ranges::any_of(split(text, '\n'), has_content))
    settings.reset();
  if (settings) return SecretFinder(text, source, std::move(*settings)).find();
  // A file that nobody has listed may be a script or a template that only starts like JSON or XML.
  const bool may_be_other = source.listed == nullptr && !contains(text, '\0');
  if (!may_be_other || is_netrc) return {{}, {}, true};
  return {{}, {}, !find_secrets("#\n" + std::string(text), source).secrets.empty()};
}

std::vector<StoredSecret> find_secrets(const std::string& name, const Environment& environment,
                                       const VariableHosts& variables) {
  const std::string& value = environment.at(name);
  // Git stops when one of its numbered settings is wrong, and their keys are only names.
  if (name.starts_with("GIT_CONFIG_KEY_") || value.size() < 2) return {};
  const bool is_flat = !contains(value, '=') && !contains(value, ':');
  if (is_flat && value.size() < 16 && !is_secret_name(name) && !variables.contains(name)) return {};
  Settings settings =
      (is_flat ? std::nullopt : read_settings(value, SettingsSyntax::script)).value_or(Settings());
  settings.entries.insert(settings.entries.begin(), {name, value});
  const bool is_local = is_apps_own_key(name) || is_about_a_database(name);
  SecretFinder finder(value, {.is_in_project = is_local, .variables = &variables}, std::move(settings));
  if (is_secret_name(name)) {
    for (const auto& [other, address] : environment) finder.note_address(other, address, "");
  }
  return finder.find().secrets;
}

bool is_private_key(std::string_view text) {
  const std::string_view first = trim(text).substr(0, trim(text).find('\n'));
  return first.starts_with("-----BEGIN ") && text.find("PRIVATE KEY") != std::string_view::npos;
}

bool is_projects_secret(std::string_view path) {
  static const NameSet names(catalogue().project_secrets);
  return names.ends({base_name(path)});
}

bool is_doubtful(std::string_view text, const SecretSource& source, const FoundSecrets& found) {
  // Binary files have all sorts of names, but a `.env` may be in UTF-16.
  return found.is_unparsable && (source.listed != nullptr || source.name.find(".env") != std::string::npos ||
                                 (!contains(text, '\0') && text.size() <= max_settings_bytes));
}

std::string with_secrets_masked(std::string text, const std::string& name) {
  const SecretSource source{.name = name, .is_in_project = is_projects_secret(name)};
  const FoundSecrets found = find_secrets(text, source);
  if (is_doubtful(text, source, found))
    return "*** " + std::to_string(text.size()) + " bytes that may hold secrets ***\n";
  for (const StoredSecret& secret : std::views::reverse(found.secrets))
    text.replace(secret.begin, secret.size, "***");
  return text;
}

}  // namespace sbx
