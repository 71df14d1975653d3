#include "platform/linux/backends/host_findings.hpp"

#include <sched.h>
#include <sys/syscall.h>
#include "platform/linux/kernel/landlock_ruleset.hpp"
#include "platform/posix/files.hpp"
#include "platform/posix/host_disk.hpp"
#include "platform/posix/linux/procfs.hpp"
#include "platform/posix/process.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

std::string setting(const std::string& name) {
  return std::string(trim(try_read_file("/proc/sys/" + name).value_or("")));
}

bool can_make_namespaces() {
  const pid_t child = ::fork();
  // Ubuntu gives the namespace, and then no right in it.
  if (child == 0) ::_exit(::unshare(CLONE_NEWUSER) == 0 && ::unshare(CLONE_NEWNET) == 0 ? 0 : 1);
  return child > 0 && wait_for(child) == 0;
}

bool can_copy_descriptors() {
  const Fd self(::syscall(SYS_pidfd_open, ::getpid(), 0));
  return self && Fd(::syscall(SYS_pidfd_getfd, self.get(), self.get(), 0));
}

bool mentions(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

Finding without_namespaces(const HostFacts& host) {
  if (!host.namespace_switch.empty())
    return {"user namespaces are turned off", "as root, run: sysctl -w " + host.namespace_switch};
  if (host.apparmor_restricts_namespaces) {
    return {"AppArmor restricts user namespaces, as Ubuntu does from 24.04 on",
            "for bwrap alone, install apparmor-profiles and, as root, run: apparmor_parser -r "
            "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict (copy it to /etc/apparmor.d to keep "
            "it); for all programs: sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"};
  }
  if (host.is_filtered) {
    return {"a seccomp profile, such as a container's, refuses user namespaces",
            "start the container with a profile that allows unshare, clone and mount, or with --security-opt "
            "seccomp=unconfined"};
  }
  return {"this machine allows no user namespace", "use a kernel with CONFIG_USER_NS, outside any chroot"};
}

}  // namespace

HostFacts read_host_facts() {
  HostFacts host{
      .is_wsl = mentions(lower_case(setting("kernel/osrelease")), "microsoft"),
      .is_container = host_disk().exists("/.dockerenv") || host_disk().exists("/run/.containerenv"),
      .is_filtered = proc_field(try_read_file("/proc/self/status").value_or(""), "Seccomp").value_or(0) != 0,
      .has_landlock = landlock_version() >= 2,
      .apparmor_restricts_namespaces = setting("kernel/apparmor_restrict_unprivileged_userns") == "1",
      .has_namespaces = can_make_namespaces(),
      .has_pidfd_getfd = can_copy_descriptors()};
  if (setting("kernel/unprivileged_userns_clone") == "0")
    host.namespace_switch = "kernel.unprivileged_userns_clone=1";
  if (setting("user/max_user_namespaces") == "0") host.namespace_switch = "user.max_user_namespaces=16384";
  return host;
}

std::vector<Finding> warden_findings(const HostFacts& host, const std::string& failure) {
  std::vector<Finding> findings;
  if (!host.has_landlock && host.is_filtered && !host.is_wsl) {
    findings.push_back({"Landlock is missing, or a seccomp profile such as a container's hides it",
                        "allow the three landlock_ calls in that profile, as Docker's does from version 23 "
                        "on, and use Linux 5.19 or later"});
  } else if (!host.has_landlock) {
    findings.push_back({"this kernel has no Landlock, or one older than Linux 5.19's",
                        host.is_wsl ? "in Windows, run: wsl --update"
                                    : "boot Linux 5.19 or later, with landlock in the boot option lsm="});
  }
  if (mentions(failure, "seccomp listener")) {
    findings.push_back(
        {host.is_wsl
             ? "WSL2 has taken the one seccomp listener that a process may have"
             : "a container or another sandbox has taken the one seccomp listener that a process may have",
         host.is_wsl ? "install the package bubblewrap, which sbx then uses"
                     : "start sbxd outside it, or install the package bubblewrap, which sbx then uses"});
  }
  if (!failure.empty()) return findings;
  if (!host.has_namespaces) {
    Finding finding = without_namespaces(host);
    finding.problem += ", so commands get no UDP socket unless the network is open";
    findings.push_back(std::move(finding));
  }
  if (!host.has_pidfd_getfd) {
    findings.push_back(
        {"a seccomp profile, such as a container's, refuses pidfd_getfd, so some calls on sockets are "
         "refused",
         "start the container with --cap-add SYS_PTRACE"});
  }
  return findings;
}

std::vector<Finding> bubblewrap_findings(const HostFacts& host, const std::string& failure) {
  if (failure.empty() || mentions(failure, "package bubblewrap")) return {};
  if (mentions(failure, "Unknown option")) return {{"bwrap is too old", "install bubblewrap 0.5 or later"}};
  if (!host.has_namespaces) return {without_namespaces(host)};
  if (!failure.starts_with("bwrap:") || (!host.is_container && !host.is_filtered)) return {};
  return {{"the container does not let bwrap mount, or hides parts of /proc",
           "start it with --security-opt seccomp=unconfined --security-opt apparmor=unconfined "
           "--security-opt systempaths=unconfined"}};
}

}  // namespace sbx
