#include "platform/linux/kernel/claims.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <string>

#include "platform/posix/system_error.hpp"
#include "policy/text.hpp"

namespace sbx {
namespace {

constexpr std::size_t capacity = std::size_t{1} << 18U;

// The kernel picks these numbers and a command cannot, so it cannot aim for a collision.
std::uint64_t key_of(Claims::Thing thing, Claims::Identity identity) {
  std::string text(1, static_cast<char>(thing));
  for (const std::uint64_t number : identity) text += hexadecimal(number, 16);
  return stable_hash(text);
}

}  // namespace

struct Claims::Ring {
  std::atomic<std::uint64_t> added;
  std::array<std::atomic<std::uint64_t>, capacity> keys;
};

void Claims::prepare(int fd) { check(::ftruncate(fd, sizeof(Ring)), "ftruncate"); }

Claims::Claims(int fd)
    : ring_(static_cast<Ring*>(::mmap(nullptr, sizeof(Ring), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0))) {
  if (ring_ == MAP_FAILED) throw SystemError(errno, "mmap");
}

Claims::~Claims() { ::munmap(ring_, sizeof(Ring)); }

void Claims::add(Thing thing, Identity identity) {
  ring_->keys.at(ring_->added++ % capacity) = key_of(thing, identity);
}

bool Claims::has(Thing thing, Identity identity) const {
  const std::uint64_t key = key_of(thing, identity);
  const std::uint64_t added = ring_->added;
  for (std::uint64_t age = 1; age <= std::min<std::uint64_t>(added, capacity); ++age) {
    if (ring_->keys.at((added - age) % capacity) == key) return true;
  }
  return false;
}

}  // namespace sbx
