#pragma once

#include <vector>

#include "policy/files/takes_away.hpp"
#include "policy/load/grant.hpp"
#include "policy/load/policy.hpp"

// What is laid over a resolved policy while its session is open.
namespace sbx {

/// An allowed path is taken as it is: it was real when the user saw it, and no link or wildcard may
/// widen it since. A denied one is a pattern, and is guarded like one in a policy file. Never throws.
Policy with_grants(Policy policy, const std::vector<Grant>& grants, const Disk& disk);

/// A workspace, with what the grants that outlast a session know it by.
struct Project {
  std::string workspace;
  GitLayout git;
  std::uint64_t identity = 0;  ///< That of `repository`; 0 if it is not known.

  /// What its grants for always are saved under.
  [[nodiscard]] const std::string& repository() const {
    return git.common_directory.empty() ? workspace : git.common_directory;
  }
  /// Whether the grant holds in all its sessions.
  [[nodiscard]] bool is_under(const Grant& grant) const;
  /// The grants, with each denial for always of a path in one work tree repeated for the others.
  [[nodiscard]] std::vector<Grant> in_all_work_trees(std::vector<Grant> grants) const;
};

/// Whether a process that has lived under the first policy may hold what the second would not give it: an
/// open file, a connection or a variable. It errs towards yes.
bool takes_away(const Policy& before, const Policy& after);

/// Throws a PolicyError if the document could widen anything.
void require_narrowing(const Document& document);
/// Lays a child session's own denials, from `resolve_narrowing`, over its parent's policy.
Policy narrowed(Policy policy, const Policy& narrowing);

}  // namespace sbx
