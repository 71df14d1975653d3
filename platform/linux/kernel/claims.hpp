#pragma once

#include <cstdint>
#include <initializer_list>

namespace sbx {

/// What one session has made, in memory that its wardens share and its commands cannot reach.
/// It remembers the latest 262,144 things; an older one counts as the host's, which refuses.
class Claims {
 public:
  enum class Thing : std::uint8_t { warden, socket, socket_file, shared_memory, semaphores, message_queue };
  /// Numbers that together name one thing for as long as the machine runs.
  using Identity = std::initializer_list<std::uint64_t>;

  /// Gives an empty file the size that the constructor needs.
  static void prepare(int fd);

  explicit Claims(int fd);
  Claims(const Claims&) = delete;
  Claims& operator=(const Claims&) = delete;
  ~Claims();

  void add(Thing thing, Identity identity);
  [[nodiscard]] bool has(Thing thing, Identity identity) const;

 private:
  struct Ring;
  Ring* ring_;
};

}  // namespace sbx
