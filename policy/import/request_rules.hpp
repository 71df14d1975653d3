#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "policy/import/draft.hpp"
#include "policy/json/json_node.hpp"
#include "policy/network/host.hpp"

namespace sbx::importing {

/// Rules on HTTP requests, as sandbox-runtime and Claude Code have them. sbx judges whole hosts, so a rule on
/// some requests denies its host, or has it asked about.
class RequestRules {
 public:
  enum class Ruling : std::uint8_t { allow, ask, deny };

  /// A list of `HOST[/PATH]`, or of objects with that as `path` or with `domain`.
  void read(const JsonNode& list, Ruling ruling, bool is_for_all_methods, Draft& draft);
  /// `host` may have a `*` anywhere.
  void restrict(const JsonNode& source, const std::string& host, Ruling ruling, Draft& draft);
  /// Once all is read: takes out of `allowedDomains` what would spare a host its question.
  void withdraw_allowances(Draft& draft) const;

 private:
  std::vector<HostPattern> asked_;
};

}  // namespace sbx::importing
