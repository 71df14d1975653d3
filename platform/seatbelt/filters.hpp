#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "platform/seatbelt/path_pattern.hpp"
#include "policy/files/file_rule.hpp"

// The text of a profile. Nothing from a policy gets into it but through `filter`.
namespace sbx::seatbelt {

using Filters = std::vector<std::string>;

/// Text that a profile cannot hold. The message is a clause with the reason.
class Unwritable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// As in `(subpath "/usr")`. Throws Unwritable.
std::string filter(std::string_view kind, std::string_view text);
/// There must be at least one.
std::string any_of(const Filters& filters);
std::string except(const std::string& wanted, const Filters& unwanted);

/// These are empty without filters, since a statement without one would match everything.
std::string allow(std::string_view operations, const Filters& filters);
std::string deny(std::string_view operations, const Filters& filters, std::string_view tag);
std::string deny_all(std::string_view operations, std::string_view tag);

enum class Extent : std::uint8_t { entry, tree };
/// Filters of which one matches if one of the patterns does.
Filters path_filters(const std::vector<PathPattern>& patterns, Extent extent, Effect effect);

}  // namespace sbx::seatbelt
