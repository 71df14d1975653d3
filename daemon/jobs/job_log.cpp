#include "daemon/jobs/job_log.hpp"

#include <algorithm>

namespace sbx {
namespace {

constexpr std::int64_t block_size = 65'536;

}  // namespace

void JobLog::add(std::string_view bytes) {
  while (!bytes.empty()) {
    if (end_ % block_size == 0) blocks_.emplace_back();
    const std::string_view part = bytes.substr(0, static_cast<std::size_t>(block_size - (end_ % block_size)));
    std::string& block = blocks_.back();
    // A string that grows by itself could take twice the block.
    if (block.size() + part.size() > block_size / 8) block.reserve(block_size);
    block += part;
    end_ += std::ssize(part);
    bytes.remove_prefix(part.size());
  }
  for (; first_block_ < start() / block_size; ++first_block_) blocks_.pop_front();
}

std::string JobLog::read(std::int64_t offset, std::size_t limit) const {
  std::string bytes;
  for (std::int64_t at = offset; at < end_ && bytes.size() < limit; at = offset + std::ssize(bytes)) {
    const std::string& block = blocks_.at(static_cast<std::size_t>((at / block_size) - first_block_));
    bytes.append(block, static_cast<std::size_t>(at % block_size), limit - bytes.size());
  }
  return bytes;
}

}  // namespace sbx
