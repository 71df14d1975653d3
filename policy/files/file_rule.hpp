#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "policy/names.hpp"

namespace sbx {

/// The ladder, from its lowest rung.
enum class Access : std::uint8_t { read, write, remove };
enum class Effect : std::uint8_t { allow, deny };
/// In order. A child session's denials and the locked ones come last, so that no grant undoes them.
enum class Layer : std::uint8_t { profile, own_profile, user, project, option, grant, once, child, locked };

enum class Rank : std::uint8_t {
  ordinary,
  firm,        ///< A deny that beats every allow of its own layer, however deep.
  essential,   ///< An allow that a later layer's deny above it does not cancel.
  credential,  ///< A guard: it yields only to a rule without wildcards at or below it.
  code,        ///< A guard on code that runs later.
  device,      ///< A guard on devices.
  locked,      ///< Protects sbx itself. Nothing outranks it.
};

template <>
struct Names<Access> {
  static constexpr std::array list{"read", "write", "delete"};
};
template <>
struct Names<Effect> {
  static constexpr std::array list{"allow", "deny"};
};
template <>
struct Names<Layer> {
  static constexpr std::array list{"profile", "own-profile", "user",  "project", "option",
                                   "grant",   "once",        "child", "locked"};
};
template <>
struct Names<Rank> {
  static constexpr std::array list{"ordinary", "firm", "essential", "credential", "code", "device", "locked"};
};

constexpr bool is_guard(Rank rank) {
  return rank == Rank::credential || rank == Rank::code || rank == Rank::device;
}

/// The origin of a guard on a file that commands may use, but whose secrets they may not learn.
constexpr const char* redaction_origin = "redacted: it holds a secret";
constexpr const char* private_key_origin = "a private key";

struct FileRule {
  std::string pattern;  ///< Absolute, with links resolved up to the first wildcard.
  Effect effect = Effect::deny;
  Access access = Access::read;
  Rank rank = Rank::ordinary;
  Layer layer = Layer::profile;
  std::string origin{};  ///< The built-in list, the file and line, or the grant.

  /// Whether the rule has a say on this rung.
  [[nodiscard]] bool concerns(Access rung) const {
    return effect == Effect::deny ? rung >= access : access != Access::read || rung == Access::read;
  }
  [[nodiscard]] bool redacts() const { return rank == Rank::credential && origin == redaction_origin; }
  /// The policy key that makes such a rule, as in `denyWrite`.
  [[nodiscard]] std::string key() const;
  /// The rule as people and models read it.
  [[nodiscard]] std::string describe() const;

  bool operator==(const FileRule&) const = default;
};

}  // namespace sbx
