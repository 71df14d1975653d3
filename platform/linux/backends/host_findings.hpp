#pragma once

#include "platform/backend/backend.hpp"

namespace sbx {

struct HostFacts {
  bool is_wsl = false;
  bool is_container = false;
  bool is_filtered = false;  ///< This process is under a seccomp filter.
  bool has_landlock = false;
  bool apparmor_restricts_namespaces = false;
  std::string
      namespace_switch{};        ///< A sysctl setting that would turn user namespaces on; empty if they are.
  bool has_namespaces = false;   ///< As tried.
  bool has_pidfd_getfd = false;  ///< As tried.
};

HostFacts read_host_facts();

// What stands in a back end's way on such a host. See `Backend::examine`.
std::vector<Finding> warden_findings(const HostFacts& host, const std::string& failure);
std::vector<Finding> bubblewrap_findings(const HostFacts& host, const std::string& failure);

}  // namespace sbx
