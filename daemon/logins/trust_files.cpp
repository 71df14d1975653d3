#include "daemon/logins/trust_files.hpp"

#include "daemon/secrets/tls.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/put_file.hpp"
#include "policy/lists.hpp"
#include "policy/logins/settings_entries.hpp"
#include "policy/path.hpp"
#include "policy/text.hpp"
#include "protocol/rpc/bytes.hpp"

namespace sbx {

namespace {

using Files = std::vector<std::string>;

/// What the user has told one tool to trust.
Files chosen_by_user(const TrustSetting& setting, const Environment& environment, const std::string& home) {
  std::string upper = setting.variable;
  for (char& letter : upper) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  for (const std::string& name : {setting.variable, upper}) {
    if (const std::string value = variable(environment, name); value.starts_with('/')) return {value};
  }
  std::string text = "#";
  for (const std::string& file : setting.files)
    text +=
        "\n" +
        try_read_file(file.starts_with('~') ? home + file.substr(1) : file, max_settings_bytes).value_or("");
  Files files;
  for (const SettingsEntry& entry : read_settings(text, SettingsSyntax::lines).value_or(Settings()).entries) {
    if (lower_case(entry.key) == lower_case(setting.key) && entry.value.find_first_of("/~") == 0)
      files.push_back(entry.value.starts_with('~') ? home + std::string(entry.value.substr(1))
                                                   : unescaped(entry));
  }
  // Such a setting may be for one host only.
  if (!files.empty()) files.push_back(system_trust());
  return files;
}

std::vector<std::string> authorities_in(const Files& files) {
  constexpr std::size_t largest = std::size_t{8} << 20U;
  std::string text;
  for (const std::string& file : files) {
    if (FileStatus status{}; ::stat(file.c_str(), &status) == 0 && S_ISREG(status.st_mode))
      text += try_read_file(file, largest).value_or("") + "\n";
  }
  return certificates_in(text + authority_certificate());
}

std::string as_pem(const std::vector<std::string>& certificates) {
  constexpr std::size_t line = 64;
  std::string pem;
  for (const std::string& certificate : certificates) {
    const std::string encoded = to_base64(certificate);
    pem += "-----BEGIN CERTIFICATE-----\n";
    for (std::size_t at = 0; at < encoded.size(); at += line) pem += encoded.substr(at, line) + "\n";
    pem += "-----END CERTIFICATE-----\n";
  }
  return pem;
}

/// A JKS file. Java checks its closing digest only if it is given a password.
std::string as_java_store(const std::vector<std::string>& certificates) {
  std::string store;
  const auto number = [&](std::uint64_t value, unsigned size) {
    while (size-- != 0) store += static_cast<char>(value >> (8 * size));
  };
  const auto field = [&](const std::string& bytes, unsigned size) {
    number(bytes.size(), size), store += bytes;
  };
  number(0xfeedfeed'00000002, 8);
  number(certificates.size(), 4);
  for (const std::string& certificate : certificates) {
    number(2, 4);
    field(std::to_string(store.size()), 2);
    number(0, 8);
    field("X.509", 2);
    field(certificate, 4);
  }
  return store + std::string(20, '\0');
}

std::string bundle(const Session& session, const Files& files, bool for_java) {
  std::string identity = authority_certificate();
  for (const std::string& file : files) identity += file + stamp_of(file);
  const std::string name =
      ".sbx-trust-" + hexadecimal(stable_hash(identity), 16) + (for_java ? ".jks" : ".pem");
  std::string path = child_path(session.source().temporary_directory(), name);
  if (host_disk().exists(path)) return path;
  return put_in_temporary(session, name, (for_java ? as_java_store : as_pem)(authorities_in(files)));
}

}  // namespace

std::string put_in_temporary(const Session& session, const std::string& name, std::string_view text) {
  const std::string& folder = session.source().temporary_directory();
  put_file_in(try_enter_without_links(folder).get(), name, text, {}, "cannot write in " + folder);
  return child_path(folder, name);
}

std::vector<std::string> users_trust(const Session& session) {
  const Environment environment = session.outside_environment();
  Files files = split(variable(environment, "SSL_CERT_DIR"), ':');
  for (const TrustSetting& setting : catalogue().trust)
    append(files, chosen_by_user(setting, environment, session.source().home()));
  std::erase_if(files, [&](const std::string& file) {
    return !file.starts_with('/') || session.policy().files.decide(real_path(file), Access::write).allowed;
  });
  files.push_back(system_trust());
  const std::set<std::string> distinct(files.begin(), files.end());
  return {distinct.begin(), distinct.end()};
}

void add_our_trust(Environment& environment, const Session& session, std::string_view prefix, bool for_java) {
  const Environment given = environment;
  const std::string usual = variable(given, "SSL_CERT_FILE");
  const Files fallback{usual.starts_with('/') ? usual : system_trust()};
  for (const TrustSetting& setting : catalogue().trust) {
    if (!setting.variable.starts_with(prefix)) continue;
    Files files = chosen_by_user(setting, given, session.source().home());
    if (files.empty() && !setting.adds) files = fallback;
    if (const std::string other = variable(given, setting.also); other.starts_with('/'))
      files.push_back(other);
    // The other spelling would outrank ours, or not, by chance.
    std::erase_if(environment,
                  [&](const auto& entry) { return lower_case(entry.first) == lower_case(setting.variable); });
    environment[setting.variable] = bundle(session, files, false);
  }
  if (!for_java) return;
  std::string& options = environment["JAVA_TOOL_OPTIONS"];
  if (options.find("javax.net.ssl.trustStore=") == std::string::npos)
    options += (options.empty() ? "" : " ") +
               ("-Djavax.net.ssl.trustStore=" + bundle(session, users_trust(session), true));
}

}  // namespace sbx
