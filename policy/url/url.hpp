#pragma once

#include <optional>
#include <string>

namespace sbx {

/// The parts of a URL that sbx acts on, decoded.
struct Url {
  std::string scheme;  ///< In lower case.
  std::string user;
  std::optional<std::string> password;
  std::string host_and_port;

  /// Where no path is expected, a slash may be part of the password.
  enum class Path : std::uint8_t { matters, ignored };

  /// Nothing unless it starts with a scheme and a host. People write a password into a URL without escaping
  /// it, so all before the authority's last `@` is the login.
  static std::optional<Url> parse(std::string_view text, Path path = Path::matters);
};

}  // namespace sbx
