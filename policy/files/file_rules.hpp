#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "policy/files/file_rule.hpp"

namespace sbx {

struct Decision {
  Access access;
  bool allowed;
  const FileRule* rule;  ///< The rule that won; null where none covers the path, which refuses.

  [[nodiscard]] std::string reason() const;
};

/// The file rules of a policy, as an immutable tree of path components. Copies share the tree.
class FileRules {
  struct Tree;

 public:
  /// A real path, with all that the rules say at and below it. Valid while its rules are.
  class Place {
   public:
    void enter(std::string_view name);
    [[nodiscard]] Place child(std::string_view name) const;

    /// The one decision on file access.
    [[nodiscard]] Decision decide(Access access) const;
    /// Every rule that covers this path and has a say on `access`.
    [[nodiscard]] std::vector<const FileRule*> contenders(Access access) const;

    /// Whether a rule of this kind could begin somewhere below.
    [[nodiscard]] bool may_hold(Effect effect, Access access) const;
    /// A rule of this kind that spells out this path as part of the way to its target, guards first.
    [[nodiscard]] const FileRule* leads_to(Effect effect, Access access) const;
    /// One that could begin at any depth below, through `**`; guards first.
    [[nodiscard]] const FileRule* floats_below(Effect effect, Access access) const;
    /// Whether a pattern could match an entry that is not among those named.
    [[nodiscard]] bool has_patterns() const;
    /// The entries that rules name here without wildcards.
    [[nodiscard]] std::vector<std::string> named_entries() const;

   private:
    friend class FileRules;
    struct Match {
      std::uint32_t rule;
      std::uint32_t depth;
      std::uint32_t first_depth;  ///< Where it matched first, which differs only through `**`.
    };

    Place(const Tree& tree, bool skips_redaction);
    void arrive(std::uint32_t node);
    [[nodiscard]] bool beats(const Match& allow, const Match& deny) const;
    [[nodiscard]] const FileRule* strongest_deny(Access access) const;
    [[nodiscard]] const FileRule* rule_below(Effect effect, Access access, bool floating) const;
    [[nodiscard]] bool is(const Match& match, Effect effect, Access access) const;

    const Tree* tree_;
    bool skips_redaction_;
    std::uint32_t depth_ = 0;
    std::uint32_t packages_at_ = 0;  ///< The depth of the nearest folder of installed packages.
    boost::container::small_vector<std::uint32_t, 8> nodes_;
    boost::container::small_vector<Match, 8> matches_;
  };

  FileRules() : FileRules(std::vector<FileRule>{}) {}
  explicit FileRules(std::vector<FileRule> rules);

  [[nodiscard]] Place at(std::string_view real_path) const;
  [[nodiscard]] Decision decide(std::string_view real_path, Access access) const {
    return at(real_path).decide(access);
  }
  [[nodiscard]] const std::vector<FileRule>& list() const;

  /// The same rules, whose decisions pass over those that only redact.
  [[nodiscard]] FileRules without_redaction() const;
  /// Whether nothing but its redaction keeps a command from reading the file.
  [[nodiscard]] bool redacts(std::string_view real_path) const;
  /// Whether an allow rule stands against a deny rule that matches at this one depth, counted in names. The
  /// rules are given by their places in `list`. An access is allowed if an allow rule that covers it stands
  /// against every match of every deny rule.
  [[nodiscard]] bool beats(std::size_t allow, std::size_t deny, std::uint32_t depth) const;

 private:
  std::shared_ptr<const Tree> tree_;
  bool skips_redaction_ = false;
};

}  // namespace sbx
