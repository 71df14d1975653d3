#include <sys/prctl.h>

#include "platform/linux/warden/warden.hpp"
#include "platform/supervisor/serve_daemon.hpp"

int main() {
  // After an upgrade it is started through a descriptor, whose number would be its name.
  ::prctl(PR_SET_NAME, "sbx-warden");
  return sbx::serve_daemon(sbx::prepare_warden);
}
