#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "policy/files/file_rule.hpp"
#include "policy/names.hpp"

namespace sbx {

/// What can be granted or denied. The first three are the rungs of `Access`.
enum class Right : std::uint8_t { read, write, remove, host, socket, command, service, credential };

template <>
struct Names<Right> {
  static constexpr std::array list{"read",   "write",   "delete",  "host",
                                   "socket", "command", "service", "credential"};
};

constexpr Access access_of(Right right) { return static_cast<Access>(right); }

struct Permission {
  Right right = Right::read;
  std::string
      target;  ///< A real path, a host pattern, `@` and an abstract socket's name, a command or a service.

  auto operator<=>(const Permission&) const = default;
};

enum class Span : std::uint8_t { once, session, always };

template <>
struct Names<Span> {
  static constexpr std::array list{"once", "session", "always"};
};

/// The owner of a grant that holds always, in every project.
constexpr std::string_view every_project = "*";

/// A change that the user has made to a policy, in either direction.
struct Grant {
  std::string id;
  Effect effect = Effect::allow;
  Permission permission;
  Span span = Span::session;
  /// The session's name; for `always`, the repository's git directory, or the workspace if it has none.
  std::string owner;
  std::int64_t created = 0;  ///< Milliseconds since 1970, as is `expires`.
  std::optional<std::int64_t> expires;
  /// Where a denial was made, if it holds beyond its session: for always, or in a session without a name.
  std::string workspace{};
  std::uint64_t identity =
      0;  ///< For always: that of the owner's folder, by which a denial outlasts a rename.
  /// A denial that changes no rule. It only keeps the question from being asked.
  bool is_silent = false;

  /// Whether it outlasts the daemon.
  [[nodiscard]] bool is_saved() const { return span == Span::always || effect == Effect::deny; }

  bool operator==(const Grant&) const = default;
};

}  // namespace sbx
