#include "platform/linux/kernel/file_marks.hpp"

#include <sys/mman.h>
#include <algorithm>

#include "platform/posix/system_error.hpp"

namespace sbx {

namespace {

constexpr std::uint64_t value_bits = (1U << 22U) - 1;

bool is_for(std::uint64_t slot, std::uint64_t key) { return ((slot ^ key) & ~value_bits) == 0; }

}  // namespace

void FileMarks::prepare(int fd) { check(::ftruncate(fd, bucket_count * sizeof(Bucket)), "ftruncate"); }

FileMarks::FileMarks(int fd)
    : buckets_(static_cast<Bucket*>(
          ::mmap(nullptr, bucket_count * sizeof(Bucket), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0))) {
  if (buckets_ == MAP_FAILED) throw SystemError(errno, "mmap");
}

FileMarks::~FileMarks() { ::munmap(buckets_, bucket_count * sizeof(Bucket)); }

void FileMarks::set(std::uint64_t key, std::uint32_t value) {
  Bucket& bucket = buckets_[key % bucket_count];
  auto* slot = std::ranges::find_if(bucket, [&](const auto& one) { return is_for(one, key); });
  if (slot == bucket.end())
    slot = std::ranges::find_if(bucket, [](const auto& one) { return (one & value_bits) == 0; });
  if (slot == bucket.end()) slot = &bucket.at(key / bucket_count % bucket.size());
  *slot = (key & ~value_bits) | (value & value_bits);
}

std::uint32_t FileMarks::get(std::uint64_t key) const {
  for (const std::uint64_t slot : buckets_[key % bucket_count]) {
    if (is_for(slot, key)) return static_cast<std::uint32_t>(slot & value_bits);
  }
  return 0;
}

}  // namespace sbx
