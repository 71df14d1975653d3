#pragma once

#include <unistd.h>

#include <cerrno>
#include <utility>

namespace sbx {

/// Owns a file descriptor. A negative number is none.
class Fd {
 public:
  Fd() = default;
  explicit Fd(long number) : number_(static_cast<int>(number)) {}
  Fd(Fd&& other) noexcept : number_(other.release()) {}
  Fd& operator=(Fd&& other) noexcept {
    Fd old(std::exchange(number_, other.release()));
    return *this;
  }
  Fd(const Fd&) = delete;
  Fd& operator=(const Fd&) = delete;
  ~Fd() {
    // Closing on the way out of a failed call must not change that call's errno.
    const int error = errno;
    if (number_ >= 0) ::close(number_);
    errno = error;
  }

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  int release() { return std::exchange(number_, -1); }
  void close() { *this = Fd(); }

 private:
  int number_ = -1;
};

}  // namespace sbx
