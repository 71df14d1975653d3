#include "tests/support/resolver.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <string_view>

#include "platform/posix/fd.hpp"
#include "tests/support/stage.hpp"

namespace sbx::test {
namespace {

bool replace_resolver() noexcept {
  if (::unshare(CLONE_NEWNS) != 0 || ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
      ::mount("tmpfs", "/tmp", "tmpfs", 0, nullptr) != 0) {
    return false;
  }
  constexpr std::string_view text = "nameserver 127.0.0.1\n";
  const Fd file(::open("/tmp/resolv.conf", O_WRONLY | O_CREAT | O_CLOEXEC, 0644));
  const bool replaced = file && ::fchmod(file.get(), 0644) == 0 &&
                        ::write(file.get(), text.data(), text.size()) > 0 &&
                        ::mount("/tmp/resolv.conf", "/etc/resolv.conf", nullptr, MS_BIND, nullptr) == 0;
  ::umount2("/tmp", MNT_DETACH);
  return replaced;
}

// Before `main`, because whichever test comes first gives up root.
const bool resolver_replaced = replace_resolver();

}  // namespace

bool has_own_resolver() { return resolver_replaced && stage().isolated; }

}  // namespace sbx::test
