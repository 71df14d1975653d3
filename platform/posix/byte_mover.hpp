#pragma once

#include <cstdint>
#include <memory>
#include <optional>

namespace sbx {

/// Where the bytes wait. Each system has its own.
struct ByteStore;

/// Moves bytes from one non-blocking socket to another, without copying them where the system can.
/// It holds memory only while bytes wait in it. For one thread. A socket's error is thrown.
class ByteMover {
 public:
  /// Takes in up to `limit` bytes, and returns how many: 0 at the end of the stream, and nothing if none
  /// were waiting. It must be empty.
  std::optional<std::size_t> fill(int from, std::uint64_t limit);
  /// Returns whether it is empty. If not, `to` takes no more for now.
  bool empty_into(int to);

 private:
  std::shared_ptr<ByteStore> store_;
  std::size_t held_ = 0;
};

}  // namespace sbx
