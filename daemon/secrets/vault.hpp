#pragma once

#include <memory>
#include <set>

#include "policy/logins/stored_secrets.hpp"
#include "policy/network/host.hpp"

namespace sbx {

struct HeldSecret {
  std::string placeholder;
  std::string value;
  std::vector<HostPattern> hosts;
  std::string key;
  std::string source;  ///< A file's path, or else a variable's name or a helper's.
};

/// A session's real values, and the placeholders that its commands get for them. No I/O.
class Vault {
 public:
  struct Redacted {
    std::string text;
    std::vector<HeldSecret> secrets;
  };

  /// With the same key, a value always has the same placeholder.
  explicit Vault(std::string key) : key_(std::move(key)) {}

  /// The text keeps its length.
  Redacted redact(std::string text, const std::vector<StoredSecret>& found, const std::string& source);
  /// Turns the placeholders that this file was given back into real values, where they stand under the same
  /// key and host. Throws a runtime_error if one stands only elsewhere, since the real value would be lost.
  [[nodiscard]] std::string restore(const std::string& edited, const std::string& path,
                                    const SecretSource& source) const;

 private:
  struct Original {
    std::string text;
    std::set<std::pair<std::string, SecretHosts>> places;
  };

  [[nodiscard]] std::string placeholder_for(std::string_view secret) const;

  std::string key_;
  std::map<std::string, HeldSecret> held_;                            ///< By their placeholders.
  std::map<std::string, std::map<std::string, Original>> originals_;  ///< By source, then by the text served.
};

}  // namespace sbx
