#pragma once

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>

namespace sbx {

/// A failed system call. Its message names what was being done.
class SystemError : public std::system_error {
 public:
  SystemError(int error, std::string_view doing)
      : std::system_error(error, std::generic_category(), std::string(doing)) {}
  [[nodiscard]] int error() const { return code().value(); }
};

/// Passes a call's result through, or throws errno if it is negative.
template <typename Result>
Result check(Result result, std::string_view doing) {
  if (result < 0) throw SystemError(errno, doing);
  return result;
}

/// Repeats a call that a signal interrupted.
template <typename Function>
auto uninterrupted(Function call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

}  // namespace sbx
