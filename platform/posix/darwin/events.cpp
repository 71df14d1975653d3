// Without this, `select` refuses descriptors from 1,024 on.
#define _DARWIN_UNLIMITED_SELECT 1  // NOLINT(bugprone-reserved-identifier)

#include <sys/select.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "platform/posix/native.hpp"

namespace sbx {
namespace {

/// An `fd_set` for the descriptors below `end`.
class DescriptorSet {
 public:
  explicit DescriptorSet(int end) : words_(word_of(std::max(end, FD_SETSIZE)) + 2) {}

  void add(int fd) { words_[word_of(fd)] |= bit_of(fd); }
  [[nodiscard]] bool has(int fd) const { return fd >= 0 && (words_[word_of(fd)] & bit_of(fd)) != 0; }
  fd_set* get() { return reinterpret_cast<fd_set*>(words_.data()); }

 private:
  static std::size_t word_of(int fd) { return static_cast<std::size_t>(fd) / 32; }
  static std::uint32_t bit_of(int fd) { return 1U << (static_cast<unsigned>(fd) % 32); }

  std::vector<std::uint32_t> words_;
};

}  // namespace

/// Here `poll` takes /dev/tty, /dev/null and most other devices for invalid descriptors. `select` does not.
int await_events(std::span<pollfd> sources, int milliseconds) {
  int end = 0;
  for (const pollfd& source : sources) end = std::max(end, source.fd + 1);
  DescriptorSet readable(end);
  DescriptorSet writable(end);
  for (pollfd& source : sources) {
    source.revents = 0;
    if (source.fd >= 0 && (source.events & POLLIN) != 0) readable.add(source.fd);
    if (source.fd >= 0 && (source.events & POLLOUT) != 0) writable.add(source.fd);
  }
  timeval patience{milliseconds / 1000, (milliseconds % 1000) * 1000};
  if (::select(end, readable.get(), writable.get(), nullptr, milliseconds < 0 ? nullptr : &patience) < 0) {
    // Only `poll` says which descriptor is bad, as one of a terminal that has been revoked.
    return errno == EINTR ? -1 : ::poll(sources.data(), static_cast<nfds_t>(sources.size()), milliseconds);
  }
  int ready = 0;
  for (pollfd& source : sources) {
    const int events = (readable.has(source.fd) ? POLLIN : 0) | (writable.has(source.fd) ? POLLOUT : 0);
    source.revents = static_cast<short>(events & source.events);
    if (source.revents != 0) ++ready;
  }
  return ready;
}

}  // namespace sbx
