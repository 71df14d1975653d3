#pragma once

#include <functional>
#include <string>
#include <vector>

#include "platform/seatbelt/filters.hpp"
#include "policy/files/file_rules.hpp"

namespace sbx::seatbelt {

/// The longest leading part of a path that exists without a link, as the disk spells it; at least `/`.
using ExistingPart = std::function<std::string(const std::string& path)>;

/// Seatbelt does not look into a folder that is moved. So a denial such as that of `.env` at any depth, which
/// covers a whole writable tree, is repeated in every other place to which a command could move a folder.
std::vector<FileRule> denials_that_follow(const FileRules& rules);

/// Rules on paths as Seatbelt's filters. No filter depends on the order of the others.
class RuleFilters {
 public:
  RuleFilters(FileRules rules, const ExistingPart& existing_part);

  /// Where the rules allow this.
  [[nodiscard]] Filters allowed(Access access) const;
  /// The writable trees in which all may be read.
  [[nodiscard]] Filters clonable() const;
  /// The writable entries on the way to a path where this is denied. Whoever could move one away, or put
  /// another in its place, would get round the rule.
  [[nodiscard]] Filters ways(Access access) const;
  /// A sentence for each rule that a profile cannot hold.
  [[nodiscard]] std::vector<std::string> objections() const;

 private:
  [[nodiscard]] std::vector<PathPattern> obstacles(std::size_t allow, std::size_t deny, Access access) const;
  [[nodiscard]] bool may_be_written(const PathPattern& entry) const;
  [[nodiscard]] bool can_be_carried_off(std::size_t deny) const;

  FileRules rules_;
  std::vector<PathPattern> patterns_;  ///< One for each rule.
  std::vector<std::size_t> writers_;   ///< The rules that allow writing.
};

}  // namespace sbx::seatbelt
