#include "platform/linux/call/terminals.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>

#include "platform/posix/system_error.hpp"

namespace sbx {

void Terminals::add(int master) {
  adopt(Fd(check(::ioctl(master, TIOCGPTPEER, O_PATH | O_CLOEXEC), "TIOCGPTPEER")));
}

void Terminals::adopt(Fd device) {
  const std::scoped_lock lock(mutex_);
  forget_closed();
  pinned_.push_back(std::move(device));
}

bool Terminals::has(const FileStatus& device) {
  const Fd pinned = find(device.st_rdev);
  return pinned && same_file(status_of(pinned.get()), device);
}

Fd Terminals::find(dev_t number) {
  const std::scoped_lock lock(mutex_);
  forget_closed();
  for (const Fd& device : pinned_) {
    if (status_of(device.get()).st_rdev == number) return duplicate(device.get());
  }
  return {};
}

void Terminals::forget_closed() {
  std::erase_if(pinned_, [](const Fd& device) { return status_of(device.get()).st_nlink == 0; });
}

}  // namespace sbx
