#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/load/document.hpp"

namespace sbx {

/// A workspace's `.sbx/policy.json`, and the user's trust in one exact content of it.
class ProjectPolicy {
 public:
  struct Reading {
    std::string content;
    bool trusted;
    Document document;                  ///< Only the narrowing part, unless it is trusted.
    std::vector<std::string> widening;  ///< What needs the trust.
  };

  ProjectPolicy() = default;
  ProjectPolicy(const std::string& state_directory, std::string workspace);

  [[nodiscard]] const std::string& file() const { return file_; }
  /// Changes whenever the policy or the trust does.
  [[nodiscard]] std::string stamp() const;
  /// Nothing if the project has no policy. Throws a PolicyError.
  [[nodiscard]] std::optional<Reading> read() const;
  /// Throws `stale-policy` unless that is still the file's content.
  void trust(const std::string& content) const;

 private:
  [[nodiscard]] std::string record_of(const std::string& content) const;

  std::string workspace_;
  std::string file_;
  std::string trust_file_;
};

/// Nothing if it is not there. Throws a PolicyError if that may only seem so.
std::optional<std::string> read_policy_file(const std::string& file);

}  // namespace sbx
