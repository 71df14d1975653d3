#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sbx::seatbelt {

/// A rule's pattern, name by name.
struct PathPattern {
  std::vector<std::string> names;
  std::size_t settled = 0;  ///< So many leading names have one spelling. The others may come in any case.

  static PathPattern of(std::string_view pattern);

  [[nodiscard]] bool is_literal() const;
  [[nodiscard]] bool floats() const;
  /// The depth of its shallowest match.
  [[nodiscard]] std::size_t least_depth() const;
  [[nodiscard]] PathPattern first(std::size_t count) const;
  /// The path that its names spell, up to the first wildcard.
  [[nodiscard]] std::string fixed_path() const;
  /// Without a final `**`, which adds nothing to a tree.
  [[nodiscard]] PathPattern trimmed() const;
  /// Whether a path could lie in both trees, in any letter case. It errs towards yes.
  [[nodiscard]] bool overlaps(const PathPattern& other) const;
  /// Patterns for its matches at this depth or deeper. If those would be too many, it alone.
  [[nodiscard]] std::vector<PathPattern> from_depth(std::size_t depth) const;
};

bool is_ascii(std::string_view text);

}  // namespace sbx::seatbelt
