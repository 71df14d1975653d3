#pragma once

#include <deque>

#include "platform/posix/files.hpp"
#include "policy/load/policy.hpp"
#include "policy/logins/stored_secrets.hpp"

namespace sbx {

enum class Holding : std::uint8_t {
  nothing,
  secrets,
  logins,  ///< Secrets, of which one has a host.
  key,     ///< Nothing but a secret.
};
/// By their real paths.
using SecretFiles = std::map<std::string, Holding>;

/// Nothing unless it is a regular file to which no link leads. At most one byte more than settings may have.
std::optional<std::string> read_settings_file(const std::string& real_path);
/// What is known of that file. The policy must outlive it.
SecretSource source_of(const std::string& real_path, const Policy& policy);

/// Looks for files with secrets in the workspace, in home's dot entries and in the user's other projects,
/// from the top down. It reads again only what has changed.
class SecretSearch {
 public:
  /// How many files and folders it looks at in each of those three.
  static constexpr std::size_t near = 96;
  static constexpr std::size_t far = 4000;

  explicit SecretSearch(std::size_t reach) : reach_(reach) {}
  /// Returns whether it has added to `found`.
  bool add_to(SecretFiles& found, const Policy& policy);

 private:
  enum class Area : std::uint8_t { workspace, dot_entries, projects };
  struct Seen {
    std::string stamp;
    Holding holding = Holding::nothing;
    std::vector<std::string> next;  ///< The files first.
  };

  void walk(Area area, SecretFiles& found, const Policy& policy);
  const Seen& look_at(const std::string& path, Area area, const Policy& policy);

  std::size_t reach_;
  std::map<std::pair<Area, std::string>, Seen> seen_;
};

/// Adds their guards.
void guard_secret_files(Policy& policy, const SecretFiles& files);

}  // namespace sbx
