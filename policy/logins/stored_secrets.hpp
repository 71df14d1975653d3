#pragma once

#include <map>

#include "policy/catalogue/catalogue.hpp"
#include "policy/environment.hpp"

namespace sbx {

/// Hosts as a policy spells them, each with an optional port.
using SecretHosts = std::vector<std::string>;
using VariableHosts = std::map<std::string, SecretHosts>;

/// A secret where it stands in a text.
struct StoredSecret {
  enum class Coding : std::uint8_t { plain, base64, base64_login };  ///< The last holds `user:password`.

  std::size_t begin;
  std::size_t size;
  std::string value;  ///< As its server takes it.
  std::string key;    ///< Empty if it was found by its shape alone.
  SecretHosts hosts{};
  Coding coding = Coding::plain;
};

struct FoundSecrets {
  std::vector<StoredSecret> secrets;  ///< In order, and apart.
  VariableHosts variables;            ///< Those that the file sends to a host.
  bool is_unparsable = false;
};

/// What is known about a file before it is read.
struct SecretSource {
  std::string name{};                    ///< Without its folder.
  const SettingsFile* listed = nullptr;  ///< Its entry in the catalogue, if it has one.
  /// Commands may have written it, so no secret gets a host from the lines around it.
  bool is_in_project = false;
  std::string companion{};  ///< The text of the file that has its addresses.
  const VariableHosts* variables = nullptr;
};

constexpr std::size_t max_settings_bytes = std::size_t{256} << 10U;

/// Values for this machine only are left out.
FoundSecrets find_secrets(std::string_view text, const SecretSource& source);
/// The same for one variable's value.
std::vector<StoredSecret> find_secrets(const std::string& name, const Environment& environment,
                                       const VariableHosts& variables);

/// Whether the file is nothing but a private key.
bool is_private_key(std::string_view text);
/// By its name, as `.env`.
bool is_projects_secret(std::string_view path);
/// Whether a file that could not be parsed may hold secrets, and must be hidden whole.
bool is_doubtful(std::string_view text, const SecretSource& source, const FoundSecrets& found);
/// For showing a file to someone who is not to learn its secrets.
std::string with_secrets_masked(std::string text, const std::string& name);

}  // namespace sbx
