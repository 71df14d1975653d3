#include "platform/linux/backends/host_findings.hpp"
#include "platform/linux/bubblewrap/host_sockets.hpp"
#include "platform/linux/bubblewrap/mount_table.hpp"
#include "tests/catch.hpp"

namespace sbx::test {
namespace {

bool advises(const std::vector<Finding>& findings, std::string_view part) {
  return findings.size() == 1 && findings[0].remedy.find(part) != std::string::npos;
}

TEST_CASE("each restriction of a host gets its own remedy", "[doctor]") {
  HostFacts host{.has_landlock = true, .has_namespaces = true, .has_pidfd_getfd = true};
  CHECK(warden_findings(host, "").empty());
  CHECK(bubblewrap_findings(host, "").empty());
  SECTION("WSL2") {
    host.is_wsl = host.is_filtered = true;
    CHECK(advises(warden_findings(host, "another supervisor has the one seccomp listener"), "bubblewrap"));
  }
  SECTION("Ubuntu") {
    host.has_namespaces = false;
    host.apparmor_restricts_namespaces = true;
    CHECK(advises(warden_findings(host, ""), "bwrap-userns-restrict"));
    CHECK(advises(bubblewrap_findings(host, "bwrap: setting up uid map: Permission denied"),
                  "bwrap-userns-restrict"));
  }
  SECTION("a container") {
    host.is_container = host.is_filtered = true;
    CHECK(advises(bubblewrap_findings(host, "bwrap: Can't mount proc"), "systempaths"));
    host.has_namespaces = host.has_landlock = false;
    CHECK(advises(bubblewrap_findings(host, "bwrap: No permissions"), "seccomp=unconfined"));
    CHECK(advises(warden_findings(host, "it needs Linux 5.19"), "landlock_"));
  }
  SECTION("a switch") {
    host.has_namespaces = false;
    host.namespace_switch = "user.max_user_namespaces=16384";
    CHECK(advises(bubblewrap_findings(host, "bwrap: No permissions"), "sysctl -w user.max_user_namespaces"));
  }
}

TEST_CASE("the kernel's tables of sockets and mounts are read with odd names whole", "[bubblewrap]") {
  const std::string record = "00000000da41a10c: 00000002 00000000 00010000 0001 01  1195";
  CHECK(bound_socket_names("Num       RefCount Protocol Flags    Type St Inode Path\n" + record + "\n" +
                           record + " @abstract\n" + record + " /run/a b\n" + record + " /run/two\nlines\n" +
                           record + " near\n" + record + " /run/a b\n") ==
        std::vector<std::string>{"/run/a b", "/run/two\nlines", "near"});
  const auto mounts =
      read_mount_table("1 0 8:1 / / rw - ext4 d rw\n2 1 8:1 /s /a\\040b\\012\\134 rw - ext4 d rw\n");
  REQUIRE(mounts.size() == 2);
  CHECK_FALSE(mounts[0].is_part);
  CHECK(mounts[1].is_part);
  CHECK(mounts[1].point == "/a b\n\\");
}

}  // namespace

}  // namespace sbx::test
