#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "policy/import/import.hpp"

namespace sbx::importing {

/// Whether a person reads the notes before the policy is used.
enum class Review : std::uint8_t { follows, none };

/// A policy in the making, with the notes on it. A `setting` is a path as in `filesystem.denyRead`.
class Draft {
 public:
  Draft(std::string format, std::string profile, Review review = Review::follows);

  /// Appends to a list, unless the item is there already.
  void add(const std::string& setting, const std::string& item);
  /// Takes out of a list the items that the test picks, and returns them.
  std::vector<std::string> remove(const std::string& setting,
                                  const std::function<bool(const std::string&)>& picks);
  void set_text(const std::string& setting, const std::string& text);
  void set_flag(const std::string& setting, bool flag);

  // The `subject` of a note is the other tool's key, or what its defaults are about.
  void wider(const std::string& subject, const std::string& how);
  void narrower(const std::string& subject, const std::string& how);
  void no_equivalent(const std::string& subject, const std::string& why);
  void remark(const std::string& subject, const std::string& text);
  /// A widening that is an error when no review follows.
  void wider_if_reviewed(const JsonNode& node, const std::string& how);

  // These two make `finish` fail.
  void cannot_enforce(const JsonNode& node, const std::string& why);
  void unknown_key(const JsonNode& node, const std::vector<std::string>& known);

  /// Throws a PolicyError that lists the restrictions which would be lost.
  [[nodiscard]] Imported finish() const;

 private:
  /// Either `scalar`, as JSON text, or `items`.
  struct Value {
    std::string scalar;
    std::vector<std::string> items;
    std::set<std::string> seen;
  };
  using Section = std::map<std::string, Value>;

  Value& value_of(const std::string& setting);
  static std::string written(const Section& section, bool is_credentials);

  std::string format_;
  std::string profile_;
  Review review_;
  std::map<std::string, Section> sections_;
  std::vector<std::string> widenings_;  ///< Apart, so that they come first.
  std::vector<std::string> other_notes_;
  std::vector<std::string> losses_;
};

}  // namespace sbx::importing
