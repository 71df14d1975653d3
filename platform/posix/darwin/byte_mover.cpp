#include "platform/posix/byte_mover.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "platform/posix/system_error.hpp"

namespace sbx {

/// macOS cannot move bytes between sockets by itself.
struct ByteStore {
  std::array<char, std::size_t{256} << 10U> bytes;
  std::size_t start;
};

namespace {

/// One is kept, since most bursts pass through at once.
std::shared_ptr<ByteStore> take_store() {
  static const auto kept = std::make_shared<ByteStore>();
  return kept.use_count() == 1 ? kept : std::make_shared<ByteStore>();
}

}  // namespace

std::optional<std::size_t> ByteMover::fill(int from, std::uint64_t limit) {
  std::shared_ptr<ByteStore> store = take_store();
  const ssize_t size =
      ::recv(from, store->bytes.data(), std::min<std::uint64_t>(limit, store->bytes.size()), 0);
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return std::nullopt;
  held_ = static_cast<std::size_t>(check(size, "recv"));
  store->start = 0;
  if (held_ != 0) store_ = std::move(store);
  return held_;
}

bool ByteMover::empty_into(int to) {
  while (held_ != 0) {
    const ssize_t size = ::send(to, &store_->bytes[store_->start], held_, MSG_NOSIGNAL);
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) return false;
    const auto sent = static_cast<std::size_t>(check(size, "send"));
    store_->start += sent;
    held_ -= sent;
  }
  store_.reset();
  return true;
}

}  // namespace sbx
